package dev.sherd.internal.cluster.twophase;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.BranchId;
import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Commit;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One transaction on servers. One shard, the holder, runs a plain transaction whose commit decides;
 * the other writers are prepared before it and committed after it.
 */
final class TwoPhaseCommit implements Commit {
  private static final Logger LOG = LoggerFactory.getLogger(TwoPhaseCommit.class);

  private final Cluster cluster;
  private final TwoPhaseProtocol protocol;
  private final boolean startsEarly;

  /** Branches that are open on their links. */
  private final Set<Link> started = new HashSet<>();

  /** Branches that may be prepared, and are to be rolled back if the commit fails. */
  private final Set<Link> preparing = new HashSet<>();

  private @Nullable Link first;
  private @Nullable BranchId id;

  /**
   * Begins with no shard.
   *
   * @param startsEarly whether the first shard to join is the holder, and the others are branches
   *     from the start
   */
  TwoPhaseCommit(Cluster cluster, TwoPhaseProtocol protocol, boolean startsEarly) {
    this.cluster = cluster;
    this.protocol = protocol;
    this.startsEarly = startsEarly;
  }

  @Override
  public void joined(Link link) throws SQLException {
    if (first == null) {
      first = link;
    } else if (startsEarly) {
      BranchId branch = id(first);
      Branches server = protocol.branches(link.shard());
      link.run(connection -> server.start(connection, branch));
      started.add(link);
    }
  }

  private BranchId id(Link holder) {
    if (id == null) {
      id = BranchId.random(holder.shard());
    }
    return id;
  }

  @Override
  public void alone(Link link) throws SQLException {
    if (started.contains(link)) {
      Branches server = protocol.branches(link.shard());
      link.run(connection -> server.commitUnprepared(connection, requireNonNull(id)));
      started.remove(link);
    } else {
      link.run(Connection::commit);
    }
  }

  @Override
  public void together(List<Link> writers) throws SQLException {
    Link holder = startsEarly ? requireNonNull(first) : writers.get(0);
    List<Link> others = writers.stream().filter(link -> !link.equals(holder)).toList();
    BranchId branch = id(holder);
    protocol.uses(holder.shard());
    others.forEach(link -> protocol.uses(link.shard()));
    // A deferred constraint can wait for a lock now.
    writers.forEach(link -> link.suspectDeadlockAfter(cluster.options().deadlockTimeout()));
    try {
      prepare(holder, others, branch);
      decide(holder, others, branch);
    } finally {
      writers.forEach(link -> link.suspectDeadlockAfter(null));
    }
    started.removeAll(others);
    preparing.clear();
    cluster.workers().runAll(others.size(), i -> follow(others.get(i), branch));
  }

  private void prepare(Link holder, List<Link> others, BranchId branch) throws SQLException {
    try {
      protocol.decisions().propose(holder, branch, others);
      preparing.addAll(others);
      cluster
          .workers()
          .runAll(
              others.size(),
              i -> {
                Branches server = protocol.branches(others.get(i).shard());
                others.get(i).run(connection -> server.prepare(connection, branch));
              });
    } catch (SQLException e) {
      throw cluster.backend().classify(e) == Failure.CONNECTION_LOST
          ? SqlState.ROLLED_BACK.error(
              "A connection was lost before the commit, so the transaction was rolled back on every"
                  + " shard; run it again. "
                  + e.getMessage(),
              e)
          : e;
    }
  }

  private void decide(Link holder, List<Link> others, BranchId branch) throws SQLException {
    try {
      holder.run(Connection::commit);
    } catch (SQLException e) {
      if (isAborted(holder, others.get(0).shard(), branch)) {
        throw e;
      }
      throw handOver(holder, others, e);
    } catch (RuntimeException | Error e) {
      handOver(holder, others, new SQLException(e));
      throw e;
    }
  }

  /**
   * An error alone proves nothing: it may have come after the commit took effect. Nor does a
   * missing decision, unless a branch is still prepared, since the decision goes when all have
   * finished.
   */
  private boolean isAborted(Link holder, int other, BranchId branch) {
    try {
      holder.run(Connection::rollback);
      Branches server = protocol.branches(other);
      return !protocol.recovery().isCommitted(branch)
          && cluster.sides().use(other, side -> side.call(server::prepared)).contains(branch);
    } catch (SQLException unknown) {
      return false;
    }
  }

  /** Only once its connection has gone can another finish a branch on MariaDB and MySQL. */
  private SQLException handOver(Link holder, List<Link> others, SQLException cause) {
    holder.close();
    others.forEach(Link::close);
    preparing.clear();
    return Commit.inDoubt(holder.shard(), cause);
  }

  /** The transaction has committed, so a failure here is only a delay. */
  private void follow(Link link, BranchId branch) {
    try {
      if (finish(link, branch, true)) {
        return;
      }
    } catch (SQLException e) {
      LOG.warn(
          "A committed transaction will reach shard {} later: {}", link.shard(), e.getMessage());
      link.close();
    }
    protocol.owes(link.shard(), branch);
  }

  private boolean finish(Link link, BranchId branch, boolean commit) throws SQLException {
    Branches server = protocol.branches(link.shard());
    if (!startsEarly) {
      // The connection has left its transaction, and must not begin another.
      link.setAutoCommit(true);
    }
    return link.call(connection -> server.finish(connection, branch, commit));
  }

  @Override
  public void rollback(Link link) throws SQLException {
    if (link.isClosed()) {
      return;
    }
    if (started.remove(link)) {
      Branches server = protocol.branches(link.shard());
      link.run(connection -> server.rollbackUnprepared(connection, requireNonNull(id)));
    } else {
      link.run(Connection::rollback);
      if (preparing.remove(link)) {
        finish(link, requireNonNull(id), false);
      }
    }
  }
}
