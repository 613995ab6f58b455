package dev.sherd.internal.commit.twophase;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.BranchId;
import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One transaction on servers. One shard, the holder, runs a plain transaction whose commit decides;
 * the other writers are prepared before it and committed after it.
 */
final class TwoPhaseCommit implements Commit {
  private static final Logger LOG = LoggerFactory.getLogger(TwoPhaseCommit.class);

  private final TwoPhaseProtocol protocol;
  private final boolean startsEarly;

  /** Branches that are open on their connections. */
  private final Set<ShardConnection> started = ConcurrentHashMap.newKeySet();

  /** Branches that may be prepared, and are to be rolled back if the commit fails. */
  private final Set<ShardConnection> preparing = new HashSet<>();

  private @Nullable ShardConnection first;
  private @Nullable BranchId id;

  /**
   * Begins with no shard.
   *
   * @param startsEarly whether the first shard to join is the holder, and the others are branches
   *     from the start
   */
  TwoPhaseCommit(TwoPhaseProtocol protocol, boolean startsEarly) {
    this.protocol = protocol;
    this.startsEarly = startsEarly;
  }

  @Override
  public void joined(ShardConnection connection) throws SQLException {
    if (connection.isReplica()) {
      return;
    }

    if (first == null) {
      first = connection;
    } else if (startsEarly) {
      BranchId branch = id(first);
      Branches server = protocol.branches(connection.shard());
      connection.run(physical -> server.start(physical, branch));
      started.add(connection);
    }
  }

  /** A shard that was only read is not prepared, although a function may have written there. */
  @Override
  public boolean mindsUnseenWrites() {
    return true;
  }

  private BranchId id(ShardConnection holder) {
    if (id == null) {
      id = BranchId.random(holder.shard());
    }
    return id;
  }

  @Override
  public void alone(ShardConnection connection) throws SQLException {
    if (started.contains(connection)) {
      Branches server = protocol.branches(connection.shard());
      connection.run(physical -> server.commitUnprepared(physical, requireNonNull(id)));
      started.remove(connection);
    } else {
      connection.commit();
    }
  }

  @Override
  public ShardConnection holder(List<ShardConnection> writers) {
    return startsEarly ? requireNonNull(first) : writers.get(0);
  }

  @Override
  public void together(List<ShardConnection> writers) throws SQLException {
    ShardConnection holder = holder(writers);
    List<ShardConnection> others =
        writers.stream().filter(connection -> !connection.equals(holder)).toList();
    BranchId branch = id(holder);
    protocol.uses(holder.shard());
    others.forEach(connection -> protocol.uses(connection.shard()));
    prepare(holder, others, branch);
    decide(holder, others, branch);
    started.removeAll(others);
    preparing.clear();
    protocol.workers.runAll(others.size(), i -> commitAfterHolder(others.get(i), branch));
  }

  private void prepare(ShardConnection holder, List<ShardConnection> others, BranchId branch)
      throws SQLException {
    try {
      protocol.decisions().propose(holder, branch, others);
      // Gates are entered in rising order, so only the last may travel with its PREPARE.
      for (ShardConnection other : others.subList(0, others.size() - 1)) {
        other.flush();
      }
      preparing.addAll(others);
      protocol.workers.runAll(
          others.size(),
          i -> {
            for (String sql :
                protocol
                    .branches(others.get(i).shard())
                    .preparing(others.get(i).connection(), branch)) {
              others.get(i).execute(sql);
            }
          });
    } catch (SQLException e) {
      throw Commit.failedBefore(e);
    }
  }

  private void decide(ShardConnection holder, List<ShardConnection> others, BranchId branch)
      throws SQLException {
    try {
      holder.commit();
    } catch (SQLException e) {
      if (isAborted(holder, others.get(0).shard(), branch)) {
        throw e;
      }
      throw leaveToRecovery(holder, others, e);
    } catch (RuntimeException | Error e) {
      leaveToRecovery(holder, others, new SQLException(e));
      throw e;
    }
  }

  /**
   * An error alone proves nothing: it may have come after the commit took effect. A missing
   * decision proves a rollback only while a branch is still prepared, since recovery deletes it
   * once all branches have committed.
   */
  private boolean isAborted(ShardConnection holder, int other, BranchId branch) {
    try {
      holder.run(Connection::rollback);
      Branches server = protocol.branches(other);
      return !protocol.recovery().isCommitted(branch)
          && protocol
              .pool
              .use(other, connection -> connection.call(server::prepared))
              .contains(branch);
    } catch (SQLException unknown) {
      return false;
    }
  }

  /** Closes the connections, since MariaDB and MySQL let no other finish a branch before that. */
  private SQLException leaveToRecovery(
      ShardConnection holder, List<ShardConnection> others, SQLException cause) {
    holder.discard();
    others.forEach(ShardConnection::discard);
    preparing.clear();
    return Commit.inDoubt(holder.shard(), cause);
  }

  /** The transaction has committed, so a failure here is only a delay. */
  private void commitAfterHolder(ShardConnection connection, BranchId branch) {
    try {
      if (finish(connection, branch, true)) {
        return;
      }
    } catch (SQLException e) {
      LOG.warn(
          "A committed transaction will reach shard {} later: {}",
          connection.shard(),
          e.getMessage());
      connection.discard();
    }
    protocol.finishLater(connection.shard(), branch);
  }

  private boolean finish(ShardConnection connection, BranchId branch, boolean commit)
      throws SQLException {
    Branches server = protocol.branches(connection.shard());
    if (!startsEarly) {
      // The connection has left its transaction, and must not begin another.
      connection.autoCommit();
    }
    return connection.call(physical -> server.finish(physical, branch, commit));
  }

  @Override
  public void rollback(ShardConnection connection) throws SQLException {
    connection.forgetPipeline();
    if (connection.isBroken()) {
      return;
    }
    if (started.remove(connection)) {
      Branches server = protocol.branches(connection.shard());
      connection.run(physical -> server.rollbackUnprepared(physical, requireNonNull(id)));
    } else {
      connection.run(Connection::rollback);
      if (preparing.remove(connection)) {
        finish(connection, requireNonNull(id), false);
      }
    }
  }
}
