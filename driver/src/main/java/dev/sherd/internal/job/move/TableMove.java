package dev.sherd.internal.job.move;

import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.move.LayoutChangeSteps;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.Visibility;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Moves a table into another layout. Its rows are copied from a snapshot while writers go on and
 * log their keys. The log is worked off, at last with the table frozen, and then the copy takes its
 * place.
 */
final class TableMove implements Mover.Work {
  private static final String COPIED = "copied";

  /** With fewer keys in the log, the table can be frozen. */
  private static final int FEW_KEYS = 500;

  private static final int MOST_ROUNDS = 20;
  private static final int MOST_DUPLICATES = 4;

  private final Mover mover;
  private boolean verified;
  private int duplicates;

  TableMove(Mover mover) {
    this.mover = mover;
  }

  @Override
  public void advance(Move move) throws SQLException {
    LayoutChangeSteps steps = new LayoutChangeSteps(move, mover.context(new StatementControl()));
    try {
      if (move.phase() == Move.Phase.PREPARING && steps.adopts()) {
        mover.pause(CatalogCache.LEASE);
        mover.change(move, context -> new LayoutChangeSteps(move, context).addStandIn());
      } else if (move.phase() == Move.Phase.COPYING) {
        copy(move);
      } else if (move.phase() == Move.Phase.FROZEN) {
        finish(move, steps.involvesSingleTables());
      } else {
        mover.change(move, context -> new LayoutChangeSteps(move, context).start());
      }
    } catch (SQLException e) {
      // A row that went from one shard to another between their snapshots shows twice.
      if (Failure.kindOf(e) != FailureKind.DUPLICATE_KEY || ++duplicates == MOST_DUPLICATES) {
        throw e;
      }
      mover.release();
    }
  }

  private void copy(Move move) throws SQLException {
    TableCopy copy = new TableCopy(mover, move);
    if (!mover.progress().hasPassed(COPIED)) {
      copy.all();
      for (Table table : keyless(move)) {
        new KeyIndexes(mover)
            .create(
                table, target(move).moveState().key(), mover.cluster.metadata().catalog().shards());
      }
      mover.progress().pass(COPIED);
    }
    if (!verified) {
      copy.catchUp();
      copy.verify();
      verified = true;
    }
    for (int round = 0; round < MOST_ROUNDS && copy.catchUp() > FEW_KEYS; round++) {
      mover.release();
    }
    mover.change(move, context -> new LayoutChangeSteps(move, context).freeze());
  }

  private void finish(Move move, boolean outlastsLease) throws SQLException {
    long frozen = System.nanoTime();
    new ReadGateway(mover.execution()).require(Visibility.PREPARED_COMMITS);
    new TableCopy(mover, move).catchUp();
    mover.pause(
        outlastsLease ? CatalogCache.LEASE.minusNanos(System.nanoTime() - frozen) : Duration.ZERO);
    mover.change(
        move,
        context -> {
          SchemaChange change = new LayoutChangeSteps(move, context).finish();
          mover.progress().succeed();
          return change;
        });
    dropKeyIndex(move);
  }

  @Override
  public void abandon(Move move) throws SQLException {
    boolean last = move.phase() == Move.Phase.ABANDONED;
    mover.change(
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
    Table used = mover.cluster.metadata().catalog().latest().table(target(move).name());
    return used == null || !used.primaryKey().isEmpty()
        ? List.of()
        : Stream.of(used, target(move)).toList();
  }

  private void dropKeyIndex(Move move) {
    keyless(move).stream().limit(1).forEach(new KeyIndexes(mover)::drop);
  }
}
