package dev.sherd.internal.cluster.redo;

import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Commit;
import dev.sherd.internal.cluster.CommitProtocol;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.cluster.StaleView;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Atomic commit on SQLite files, and its recovery. */
public final class RedoProtocol implements CommitProtocol {
  private static final Logger LOG = LoggerFactory.getLogger(RedoProtocol.class);

  private static final int READ_ONLY = 8;

  private final Cluster cluster;
  private final Flags flags;
  private final Set<Integer> holders = ConcurrentHashMap.newKeySet();

  /** The links whose transactions keep a journal. */
  private final Set<Link> journaled = ConcurrentHashMap.newKeySet();

  public RedoProtocol(Cluster cluster, Path flagFile) throws SQLException {
    this.cluster = cluster;
    this.flags = new Flags(flagFile, Limits.SHARDS);
  }

  /** Gives a new shard what the protocol needs. Its other bookkeeping tables must be there. */
  public static void found(Connection connection, int shard) throws SQLException {
    Records.create(connection);
    for (String sql : shard == 0 ? List.<String>of() : Triggers.toMend(connection)) {
      Jdbc.execute(connection, sql);
    }
  }

  @Override
  public Commit begin(boolean atomic) {
    return new RedoCommit(cluster, this, atomic);
  }

  Flags flags() {
    return flags;
  }

  Set<Link> journaled() {
    return journaled;
  }

  void holds(int shard) {
    holders.add(shard);
  }

  /** The flags are lost in a power cut, or left out of a backup, so the records are read. */
  @Override
  public void start() throws SQLException {
    for (int holder : cluster.shards()) {
      for (Map.Entry<Integer, Long> record : held(holder).entrySet()) {
        int shard = record.getKey();
        Flags.Pending commit = new Flags.Pending(record.getValue(), holder, true);
        Flags.Pending flagged = flags.get(shard);
        // A mark changes only after its record has been replaced, so the record is read again.
        if (cluster.ring().has(shard)
            && (flagged == null || flagged.id() != commit.id())
            && !isApplied(shard, commit)
            && record.getValue().equals(held(holder).get(shard))) {
          finish(shard, commit);
        }
      }
    }
    for (int shard : cluster.shards()) {
      catchUp(shard);
    }
  }

  private Map<Integer, Long> held(int holder) throws SQLException {
    return cluster.sides().use(holder, Records::held);
  }

  private boolean isApplied(int shard, Flags.Pending commit) throws SQLException {
    return cluster
        .sides()
        .use(shard, side -> Records.isApplied(side, commit.holder(), commit.id()));
  }

  /** A commit that is under way holds the shard's write lock, and a reader does not wait for it. */
  @Override
  public void catchUp(int shard) throws SQLException {
    Flags.Pending commit = flags.get(shard);
    if (commit != null && !commit.abandoned()) {
      try {
        // Getting the lock has requireCurrent clear the flag or mark it as abandoned.
        cluster.sides().locked(shard, Duration.ZERO, side -> true);
      } catch (SQLException e) {
        if (!SqlState.ROLLED_BACK.matches(e)
            && cluster.backend().classify(e) != Failure.BUSY
            && e.getErrorCode() != READ_ONLY) {
          throw e;
        }
      }
      commit = flags.get(shard);
    }
    if (commit != null && commit.abandoned()) {
      finish(shard, commit);
    }
  }

  @Override
  public void catchUpAll() throws SQLException {
    for (int shard : cluster.shards()) {
      Flags.Pending commit = flags.get(shard);
      if (commit != null) {
        finish(shard, commit);
      }
    }
  }

  @Override
  public boolean mayFallBehind(int shard) {
    return shard > 0;
  }

  @Override
  public void requireCurrent(Link link) throws SQLException {
    Flags.Pending commit = flags.get(link.shard());
    if (commit == null) {
      return;
    }
    if (!Records.isApplied(link, commit.holder(), commit.id())) {
      flags.abandon(link.shard(), commit);
      throw new StaleView(
          "Another connection's commit was cut off, and shard "
              + link.shard()
              + " must finish it first.");
    }
    flags.clear(link.shard(), commit);
  }

  /**
   * Replays a commit if its holder has it. Getting the shard's write lock proves that the commit's
   * own transaction is over, since that holds the lock until the holder has committed.
   *
   * @return whether the shard has the commit now
   */
  boolean finish(int shard, Flags.Pending commit) throws SQLException {
    boolean applied;
    try (Link link = cluster.connect(shard)) {
      link.execute("PRAGMA foreign_keys = OFF");
      link.execute("PRAGMA ignore_check_constraints = ON");
      applied =
          link.inTransaction(
              connection -> {
                cluster.backend().storage().lockSchema(connection);
                return Records.isApplied(link, commit.holder(), commit.id())
                    || replay(link, commit);
              });
    }
    flags.clear(shard, commit);
    return applied;
  }

  private boolean replay(Link link, Flags.Pending commit) throws SQLException {
    try (Link holder = cluster.connect(commit.holder())) {
      if (!Long.valueOf(commit.id()).equals(Records.held(holder).get(link.shard()))) {
        Flags.Pending flagged = flags.get(link.shard());
        // Whoever cleared the flag has fenced, and the holder may be another writer's by now.
        if (flagged != null && flagged.id() == commit.id()) {
          fence(holder);
        }
        return false;
      }
      flags.abandon(link.shard(), commit);
      Records.read(holder, commit.id(), link.shard(), new Replay(link)::apply);
    }
    Records.markApplied(link, commit.holder(), commit.id());
    LOG.info("Replaying on shard {} a commit that was cut off.", link.shard());
    return true;
  }

  /**
   * A process can die with its commit in the log and not yet in the log's index. That commit would
   * appear when the index is next rebuilt, unless another has been written over it.
   */
  private static void fence(Link holder) throws SQLException {
    holder.inTransaction(
        connection -> {
          new Journal(holder).open();
          new Journal(holder).close();
          return true;
        });
  }

  @Override
  public void define(Link link, String sql) throws SQLException {
    if (journaled.contains(link)) {
      new Journal(link).freeze();
    }
    link.execute(sql);
    note(link, List.of(sql));
  }

  @Override
  public void defined(Link link) throws SQLException {
    if (link.shard() > 0) {
      List<String> statements = link.call(Triggers::toMend);
      for (String sql : statements) {
        link.execute(sql);
      }
      note(link, statements);
    }
  }

  @Override
  public void created(Link link, ObjectName partition) throws SQLException {
    if (journaled.contains(link)) {
      note(
          link,
          link.call(connection -> cluster.backend().storage().definition(connection, partition)));
    }
    if (link.shard() > 0) {
      List<String> statements =
          link.call(connection -> Triggers.toWatch(connection, partition.name()));
      for (String sql : statements) {
        link.execute(sql);
      }
      note(link, statements);
    }
  }

  private void note(Link link, List<String> statements) throws SQLException {
    if (journaled.contains(link) && !statements.isEmpty()) {
      new Journal(link).define(statements);
    }
  }

  /**
   * The next commit would delete the last record too, but its rows should not linger until then.
   */
  @Override
  public void close() {
    holders.forEach(holder -> Jdbc.discard(() -> forgetIfApplied(holder)));
  }

  void forgetIfApplied(int holder) throws SQLException {
    cluster
        .sides()
        .locked(
            holder,
            Duration.ZERO,
            side -> {
              for (Map.Entry<Integer, Long> record : Records.held(side).entrySet()) {
                if (!isApplied(
                    record.getKey(), new Flags.Pending(record.getValue(), holder, false))) {
                  return false;
                }
              }
              Records.clear(side);
              return true;
            });
  }
}
