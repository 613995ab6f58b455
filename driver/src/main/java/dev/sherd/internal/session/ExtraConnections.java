package dev.sherd.internal.session;

import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.transaction.Isolation;
import dev.sherd.internal.transaction.LocalSetting;
import dev.sherd.internal.transaction.TransactionManager;
import dev.sherd.internal.transaction.TransactionOptions;
import java.sql.SQLException;

/** Lends a session's statements further connections, each in a transaction of its own. */
public final class ExtraConnections {
  private final Session session;
  private final ClusterServices cluster;
  private final TransactionManager transactions;
  private final Leases leases;

  ExtraConnections(Session session, Leases leases) {
    this.session = session;
    this.cluster = session.cluster();
    this.transactions = session.transactions();
    this.leases = leases;
  }

  /** Another connection to a shard, for a read outside the transaction. The caller closes it. */
  public ShardConnection forRead(int shard, Footprint footprint, ServerChoice source)
      throws SQLException {
    session.log().visits(shard);
    ShardConnection connection = extra(shard, source);
    try {
      transactions.readAside(shard);
      session.waits().beforeReadAside(connection, footprint);
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  /**
   * Another connection to a shard, with the transaction's SETs, whose first query takes a snapshot
   * for those after it. The caller closes it.
   */
  public ShardConnection forSnapshot(int shard, Footprint footprint) throws SQLException {
    ShardConnection connection = extra(shard, ServerChoice.REPLICA_FOR_SNAPSHOT);
    try {
      if (footprint.detachable() && transactions.localSettings().isEmpty()) {
        connection.onlyQueries();
      }
      String level = TransactionOptions.of(Isolation.REPEATABLE_READ).sql();
      if (connection.pipelines()) {
        connection.sendFirst(level);
      } else if (cluster.backend().locksRows()) {
        connection.execute(level);
      }
      return withLocalVariables(connection);
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  private ShardConnection extra(int shard, ServerChoice source) throws SQLException {
    cluster.commits().catchUp(shard);
    return session
        .replicas()
        .borrow(
            shard,
            source,
            replica ->
                leases.extra(
                    () ->
                        cluster
                            .pool()
                            .borrow(
                                shard,
                                replica,
                                session.settings().state(),
                                null,
                                TimeLimits.current())));
  }

  /** A connection for scratch tables, with the transaction's SETs. The caller closes it. */
  public ShardConnection forScratch() throws SQLException {
    ShardConnection connection =
        leases.extra(
            () ->
                cluster
                    .pool()
                    .borrowScratch(session.home().shard(), session.settings().forScratch()));
    try {
      return withLocalVariables(connection);
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  private ShardConnection withLocalVariables(ShardConnection connection) throws SQLException {
    for (LocalSetting setting : transactions.localSettings()) {
      if (setting instanceof LocalSetting.Variable) {
        connection.execute(connection.scoped(setting.sql()));
      }
    }
    return connection;
  }
}
