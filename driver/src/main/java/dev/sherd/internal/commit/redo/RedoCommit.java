package dev.sherd.internal.commit.redo;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One transaction on files. The lowest writer, the holder, commits first, with a record of the rows
 * that the others changed. So shard 0, with its triggers and virtual tables, is never replayed.
 */
final class RedoCommit implements Commit {
  private static final Logger LOG = LoggerFactory.getLogger(RedoCommit.class);

  /** A record of more bytes is deleted at once, so that the file can use its pages again. */
  private static final long LARGE = 1 << 20;

  private final TransactionRules rules;
  private final Workers workers;
  private final RedoProtocol protocol;
  private final boolean atomic;
  private final Set<ShardConnection> written = new HashSet<>();

  /** The shards whose journal is known to be open. */
  private final Set<ShardConnection> open = ConcurrentHashMap.newKeySet();

  private long recordBytes;

  /** A failure may have ended the holder's transaction, so no later part may be stored. */
  private @Nullable SQLException storeFailure;

  RedoCommit(RedoProtocol protocol, TransactionRules rules, Workers workers, boolean atomic) {
    this.rules = rules;
    this.workers = workers;
    this.protocol = protocol;
    this.atomic = atomic;
  }

  @Override
  public void willWrite(ShardConnection connection) throws SQLException {
    written.add(connection);
    if (atomic && connection.shard() > 0 && !open.contains(connection)) {
      new Journal(connection).open();
      open.add(connection);
      protocol.journaled().add(connection);
    }
  }

  /**
   * Noting each row and reading it back takes longer than inserting it, so the statements are kept
   * instead. Rows that were noted earlier would be replayed after them, and so rule that out.
   */
  @Override
  public void insertRepeatably(ShardConnection connection, List<ShardSql> inserts, SqlTask send)
      throws SQLException {
    Journal journal = new Journal(connection);
    List<RedoEntry> entries =
        open.contains(connection) && !journal.hasRows()
            ? RedoEntry.repeating(inserts, protocol.dialect())
            : null;
    if (entries == null) {
      send.run();
      return;
    }
    open.remove(connection);
    journal.suspend();
    send.run();
    journal.keep(entries);
    journal.open();
    open.add(connection);
  }

  @Override
  public void rolledBackToSavepoint() {
    open.clear();
  }

  @Override
  public void alone(ShardConnection connection) throws SQLException {
    if (written.contains(connection)) {
      protocol.requireCurrent(connection);
      closeJournal(connection);
    }
    connection.commit();
  }

  private void closeJournal(ShardConnection connection) throws SQLException {
    if (protocol.journaled().remove(connection)) {
      new Journal(connection).close();
    }
  }

  /** The caller holds the writer lock, so every earlier commit has finished. */
  @Override
  public void together(List<ShardConnection> writers) throws SQLException {
    ShardConnection holder = writers.get(0);
    Flags.Pending commit =
        new Flags.Pending(
            ThreadLocalRandom.current().nextLong(1, Flags.Pending.MOST_ID), holder.shard(), false);
    List<ShardConnection> rest = writers.subList(1, writers.size());
    boolean[] changed = new boolean[rest.size()];
    workers.runAll(rest.size(), i -> changed[i] = record(holder, rest.get(i), commit.id()));
    List<ShardConnection> others = new ArrayList<>();
    List<ShardConnection> unchanged = new ArrayList<>();
    for (int i = 0; i < changed.length; i++) {
      (changed[i] ? others : unchanged).add(rest.get(i));
    }
    closeJournal(holder);
    others.forEach(connection -> protocol.flags().set(connection.shard(), commit));
    decide(holder, others, commit);
    workers.runAll(others.size(), i -> commitAfterHolder(others.get(i), commit));
    unchanged.forEach(this::rollback);
    if (recordBytes > LARGE) {
      Jdbc.discard(() -> protocol.forgetIfApplied(holder.shard()));
    }
  }

  /** Returns whether the shard has changed. */
  private boolean record(ShardConnection holder, ShardConnection connection, long id)
      throws SQLException {
    connection.run(rules::checkDeferred);
    AtomicBoolean changed = new AtomicBoolean();
    Journal.Parts parts =
        part -> {
          changed.set(true);
          store(holder, id, connection.shard(), part);
        };
    new Journal(connection).kept(parts);
    new Journal(connection).images(parts);
    closeJournal(connection);
    if (changed.get()) {
      Records.markApplied(connection, holder.shard(), id);
    }
    return changed.get();
  }

  /** The shards are read side by side, and share the holder's connection. */
  private synchronized void store(ShardConnection holder, long id, int shard, byte[] part)
      throws SQLException {
    if (storeFailure != null) {
      throw storeFailure;
    }
    try {
      if (recordBytes == 0) {
        protocol.holds(holder.shard());
        Records.clear(holder);
      }
      recordBytes += part.length;
      Records.add(holder, id, shard, part);
    } catch (SQLException e) {
      storeFailure = e;
      throw e;
    }
  }

  private void decide(ShardConnection holder, List<ShardConnection> others, Flags.Pending commit)
      throws SQLException {
    try {
      holder.commit();
    } catch (SQLException e) {
      holder.rollback();
      others.forEach(ShardConnection::rollback);
      boolean aborted = !others.isEmpty() || provesRollback(e);
      for (ShardConnection connection : others) {
        try {
          aborted &= !protocol.finish(connection.shard(), commit);
        } catch (SQLException unknown) {
          aborted &= provesRollback(e);
        }
      }
      throw aborted ? e : Commit.inDoubt(holder.shard(), e);
    }
  }

  /** After these errors SQLite has written no commit. */
  private static boolean provesRollback(SQLException error) {
    FailureKind kind = Failure.kindOf(error);
    return kind == FailureKind.LOCK_TIMEOUT || kind == FailureKind.CONSTRAINT;
  }

  /** The transaction has committed, so a failure here is only a delay. */
  private void commitAfterHolder(ShardConnection connection, Flags.Pending commit) {
    try {
      connection.commit();
      protocol.flags().clear(connection.shard(), commit);
    } catch (SQLException e) {
      LOG.warn(
          "A committed transaction will reach shard {} later: {}",
          connection.shard(),
          e.getMessage());
      connection.rollback();
      protocol.flags().abandon(connection.shard(), commit);
    }
  }

  @Override
  public void rollback(ShardConnection connection) {
    protocol.journaled().remove(connection);
    connection.rollback();
  }
}
