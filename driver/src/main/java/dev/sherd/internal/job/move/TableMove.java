package dev.sherd.internal.job.move;

import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.move.LayoutChangeSteps;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.metadata.CatalogCache;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Moves a table into another layout. Its rows are copied from a snapshot while writers go on and
 * log their keys. The logged rows are then copied again, the last of them with the table frozen,
 * and the copy takes the table's place.
 */
final class TableMove implements Mover.Phases {
  private static final String COPIED = "copied";

  /** With fewer keys in the log, the table can be frozen. */
  private static final int FEW_KEYS = 500;

  private static final int MOST_ROUNDS = 20;

  private final MoveSession session;
  private final Heartbeat progress;
  private boolean verified;
  private int attempts;

  TableMove(MoveSession session, Heartbeat progress) {
    this.session = session;
    this.progress = progress;
  }

  @Override
  public void advance(Move move) throws SQLException {
    LayoutChangeSteps steps = new LayoutChangeSteps(move, session.context());
    try {
      if (move.phase() == Move.Phase.PREPARING && steps.adopts()) {
        session.pause(CatalogCache.LEASE);
        session.change(move, context -> new LayoutChangeSteps(move, context).addStandIn());
      } else if (move.phase() == Move.Phase.COPYING) {
        copy(move);
      } else if (move.phase() == Move.Phase.FROZEN) {
        finish(move, steps.involvesSingleTables());
      } else {
        session.change(move, context -> new LayoutChangeSteps(move, context).start());
      }
    } catch (SQLException e) {
      // A row that went from one shard to another between their snapshots shows twice.
      if (!RetryPolicy.RECOPY.cures(Failure.kindOf(e))
          || !RetryPolicy.RECOPY.allowsAfter(++attempts)) {
        throw e;
      }
      session.release();
    }
  }

  private void copy(Move move) throws SQLException {
    TableCopy copy = new TableCopy(session, progress, move);
    if (!progress.hasPassed(COPIED)) {
      copy.copyAll();
      for (Table table : keyless(move)) {
        new KeyIndexes(session)
            .replace(table, target(move).moveState().key(), session.cache.shards());
      }
      progress.pass(COPIED);
    }
    if (!verified) {
      copy.catchUp();
      copy.verify();
      verified = true;
    }
    for (int round = 0; round < MOST_ROUNDS && copy.catchUp() > FEW_KEYS; round++) {
      session.release();
    }
    session.change(move, context -> new LayoutChangeSteps(move, context).freeze());
  }

  private void finish(Move move, boolean outlastsLease) throws SQLException {
    long frozen = System.nanoTime();
    session.awaitCommits();
    new TableCopy(session, progress, move).catchUp();
    session.pause(
        outlastsLease ? CatalogCache.LEASE.minusNanos(System.nanoTime() - frozen) : Duration.ZERO);
    session.change(
        move,
        context -> {
          SchemaChange change = new LayoutChangeSteps(move, context).finish();
          progress.succeed();
          return change;
        });
    dropKeyIndex(move);
  }

  @Override
  public void abandon(Move move) throws SQLException {
    boolean last = move.phase() == Move.Phase.ABANDONED;
    session.change(
        move,
        context ->
            last
                ? new LayoutChangeSteps(move, context).cleanUp()
                : new LayoutChangeSteps(move, context).abandon());
    if (last) {
      dropKeyIndex(move);
    }
  }

  private static Table target(Move move) {
    return ((Move.NewLayout) move.goal()).target();
  }

  /** The table in use and its copy, if they have no primary key to find rows by. */
  private List<Table> keyless(Move move) {
    Table used = session.cache.latest().table(target(move).name());
    return used == null || !used.identifyingKey().isEmpty()
        ? List.of()
        : Stream.of(used, target(move)).toList();
  }

  private void dropKeyIndex(Move move) {
    keyless(move).stream().limit(1).forEach(new KeyIndexes(session)::drop);
  }
}
