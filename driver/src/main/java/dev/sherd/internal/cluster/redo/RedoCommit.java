package dev.sherd.internal.cluster.redo;

import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Commit;
import dev.sherd.internal.cluster.Link;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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

  private final Cluster cluster;
  private final RedoProtocol protocol;
  private final boolean atomic;
  private final Set<Link> written = new HashSet<>();

  /** Those whose journal is surely open. */
  private final Set<Link> open = new HashSet<>();

  private long recordBytes;

  /** It may have ended the holder's transaction, and a later part would then commit by itself. */
  private @Nullable SQLException storeFailure;

  RedoCommit(Cluster cluster, RedoProtocol protocol, boolean atomic) {
    this.cluster = cluster;
    this.protocol = protocol;
    this.atomic = atomic;
  }

  @Override
  public void willWrite(Link link) throws SQLException {
    written.add(link);
    if (atomic && link.shard() > 0 && !open.contains(link)) {
      new Journal(link).open();
      open.add(link);
      protocol.journaled().add(link);
    }
  }

  @Override
  public void rolledBackToSavepoint() {
    open.clear();
  }

  @Override
  public void alone(Link link) throws SQLException {
    if (written.contains(link)) {
      protocol.requireCurrent(link);
      closeJournal(link);
    }
    link.run(Connection::commit);
  }

  private void closeJournal(Link link) throws SQLException {
    if (protocol.journaled().remove(link)) {
      new Journal(link).close();
    }
  }

  /** The caller holds the writer lock, so every earlier commit has finished. */
  @Override
  public void together(List<Link> writers) throws SQLException {
    Link holder = writers.get(0);
    Flags.Pending commit =
        new Flags.Pending(
            ThreadLocalRandom.current().nextLong(1, Flags.Pending.MOST_ID), holder.shard(), false);
    List<Link> rest = writers.subList(1, writers.size());
    boolean[] changed = new boolean[rest.size()];
    cluster
        .workers()
        .runAll(rest.size(), i -> changed[i] = record(holder, rest.get(i), commit.id()));
    List<Link> others = new ArrayList<>();
    List<Link> unchanged = new ArrayList<>();
    for (int i = 0; i < changed.length; i++) {
      (changed[i] ? others : unchanged).add(rest.get(i));
    }
    closeJournal(holder);
    others.forEach(link -> protocol.flags().set(link.shard(), commit));
    decide(holder, others, commit);
    cluster.workers().runAll(others.size(), i -> follow(others.get(i), commit));
    unchanged.forEach(link -> Jdbc.discard(() -> rollback(link)));
    if (recordBytes > LARGE) {
      Jdbc.discard(() -> protocol.forgetIfApplied(holder.shard()));
    }
  }

  /** Returns whether the shard has changed. */
  private boolean record(Link holder, Link link, long id) throws SQLException {
    link.run(cluster.backend()::checkDeferred);
    AtomicBoolean changed = new AtomicBoolean();
    Journal.Parts parts =
        part -> {
          changed.set(true);
          store(holder, id, link.shard(), part);
        };
    new Journal(link).kept(parts);
    new Journal(link).images(parts);
    closeJournal(link);
    if (changed.get()) {
      Records.markApplied(link, holder.shard(), id);
    }
    return changed.get();
  }

  /** The shards are read side by side, and take turns on the holder's connection. */
  private synchronized void store(Link holder, long id, int shard, byte[] part)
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

  private void decide(Link holder, List<Link> others, Flags.Pending commit) throws SQLException {
    try {
      holder.run(Connection::commit);
    } catch (SQLException e) {
      letGo(holder);
      others.forEach(this::letGo);
      boolean aborted = !others.isEmpty() || isRefusal(e);
      for (Link link : others) {
        try {
          aborted &= !protocol.finish(link.shard(), commit);
        } catch (SQLException unknown) {
          aborted &= isRefusal(e);
        }
      }
      throw aborted ? e : Commit.inDoubt(holder.shard(), e);
    }
  }

  /** After these errors SQLite has written no commit. */
  private boolean isRefusal(SQLException error) {
    return cluster.backend().classify(error) == Failure.BUSY
        || String.valueOf(error.getMessage()).contains("SQLITE_CONSTRAINT");
  }

  /** The transaction has committed, so a failure here is only a delay. */
  private void follow(Link link, Flags.Pending commit) {
    try {
      link.run(Connection::commit);
      protocol.flags().clear(link.shard(), commit);
    } catch (SQLException e) {
      LOG.warn(
          "A committed transaction will reach shard {} later: {}", link.shard(), e.getMessage());
      letGo(link);
      protocol.flags().abandon(link.shard(), commit);
    }
  }

  private void letGo(Link link) {
    try {
      link.run(Connection::rollback);
    } catch (SQLException e) {
      link.close();
    }
  }

  @Override
  public void rollback(Link link) throws SQLException {
    protocol.journaled().remove(link);
    link.run(Connection::rollback);
  }
}
