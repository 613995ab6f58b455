package dev.sherd.internal.job.move;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.keygen.UuidKeys;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Indexes that only a move needs, to find rows by its key in linear time. They are made on each
 * physical table by itself, while writers go on, and the catalog never hears of them.
 */
record KeyIndexes(Mover mover) {
  private static final String PREFIX = "sherd_key_";

  /** A table that cannot have one is read whole each time. */
  void create(Table table, List<String> key, int[] shards) throws SQLException {
    Syntax syntax = mover.cluster.dialect().syntax();
    replace(
        table,
        shards,
        name ->
            "CREATE INDEX "
                + concurrently()
                + PREFIX
                + UuidKeys.next().replace("-", "")
                + " ON "
                + name.quoted(syntax)
                + " ("
                + syntax.quoteNames(key)
                + ")");
  }

  void drop(Table table) {
    Jdbc.discard(() -> replace(table, mover.cluster.metadata().catalog().shards(), null));
  }

  private String concurrently() {
    return mover.cluster.dialect().has(Dialect.Trait.SCHEMAS) ? "CONCURRENTLY " : "";
  }

  /** One that was cut off may be unusable. */
  private void replace(Table table, int[] shards, @Nullable Function<ObjectName, String> create)
      throws SQLException {
    ClusterServices cluster = mover.cluster;
    Syntax syntax = cluster.dialect().syntax();
    for (int shard : table.single() ? new int[] {0} : shards) {
      List<Placement> places = mover.copy.places(table, shard);
      mover.release();
      try (ShardConnection link = cluster.pool().borrow(shard, SessionState.DEFAULT)) {
        for (Placement place : places) {
          mover.execution();
          ObjectName name = table.physical(place.partition());
          Table found =
              link.find(connection -> cluster.backend().storage().describe(connection, name));
          for (Index old : found == null ? List.<Index>of() : found.indexes()) {
            if (old.name().startsWith(PREFIX)) {
              attempt(
                  link,
                  "DROP INDEX "
                      + concurrently()
                      + (cluster.dialect().has(Dialect.Trait.SCHEMA_WIDE_INDEX_NAMES)
                          ? name.sibling(old.name()).quoted(syntax)
                          : old.name() + " ON " + name.quoted(syntax)));
            }
          }
          if (create != null) {
            attempt(link, create.apply(name));
          }
        }
      }
    }
  }

  private static void attempt(ShardConnection link, String sql) {
    try {
      link.execute(sql);
    } catch (SQLException e) {
      LoggerFactory.getLogger(KeyIndexes.class)
          .warn("An index that speeds a move up could not be made or dropped: {}", e.getMessage());
    }
  }
}
