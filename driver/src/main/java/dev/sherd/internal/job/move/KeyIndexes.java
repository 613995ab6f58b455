package dev.sherd.internal.job.move;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.job.JobSteps;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.keygen.UuidKeys;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Indexes that only a move needs, to find rows by its key in linear time. They are made on each
 * physical table by itself, while writers go on, and are not in the catalog. A table that cannot
 * have one is read whole each time.
 */
record KeyIndexes(MoveSession session) {
  private static final Logger LOG = LoggerFactory.getLogger(KeyIndexes.class);
  private static final String PREFIX = "sherd_key_";

  void drop(Table table) {
    try {
      replace(table, List.of(), session.cache.shards());
    } catch (SQLException e) {
      warn(e);
    }
  }

  /** Drops earlier ones, which a crash may have left unusable. With no key it creates none. */
  void replace(Table table, List<String> key, int... shards) throws SQLException {
    for (int shard : table.single() ? new int[] {0} : shards) {
      List<Placement> places = session.copy.places(table, shard);
      session.release();
      try (ShardConnection connection =
          session.cluster.pool().borrow(shard, SessionState.DEFAULT)) {
        for (Placement place : places) {
          session.requireRunning();
          replace(connection, table.physical(place.partition()), key);
        }
      }
    }
  }

  private void replace(ShardConnection connection, ObjectName name, List<String> key)
      throws SQLException {
    Backend backend = session.cluster.backend();
    String index = " INDEX " + backend.ddl().concurrently();
    Table table = connection.find(physical -> backend.storage().describe(physical, name));
    for (Index old : table == null ? List.<Index>of() : table.indexes()) {
      if (old.name().startsWith(PREFIX)) {
        attempt(connection, "DROP" + index + JobSteps.indexOn(name, old.name(), session.dialect));
      }
    }
    if (!key.isEmpty()) {
      String on = session.quote(name) + " (" + session.dialect.syntax().quoteNames(key) + ")";
      attempt(
          connection, "CREATE" + index + PREFIX + UuidKeys.next().replace("-", "") + " ON " + on);
    }
  }

  private static void attempt(ShardConnection connection, String sql) {
    try {
      connection.execute(sql);
    } catch (SQLException e) {
      warn(e);
    }
  }

  private static void warn(SQLException e) {
    LOG.warn("An index that speeds a move up could not be made or dropped: {}", e.getMessage());
  }
}
