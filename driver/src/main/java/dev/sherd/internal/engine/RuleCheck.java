package dev.sherd.internal.engine;

import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Refuses to open a cluster whose tables are not as its rules file says. */
record RuleCheck(ClusterServices cluster) {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  void run() throws SQLException {
    if (cluster.options().rules() == null) {
      return;
    }
    List<Table> tables = new ArrayList<>();
    if (cluster.pool().isUp(0) && !cluster.pool().use(0, this::unlisted).isEmpty()) {
      // A table that another JVM is creating looks like one from before Sherd, until it unlocks.
      tables.addAll(cluster.metadata().locks().holding(0, PATIENCE, this::unlisted));
    }
    tables.addAll(cluster.metadata().catalog().latest().tables());
    for (Table table : tables) {
      cluster.rules().requireAgreement(table, cluster.dialect().syntax());
    }
  }

  /** The tables of shard 0 that have a rule and no entry in the catalog. */
  private List<Table> unlisted(ShardConnection first) throws SQLException {
    Storage storage = cluster.backend().storage();
    List<ObjectName> names = first.call(storage::userTables);
    Catalog catalog = cluster.metadata().ddlLog().catchUp(first);
    List<Table> tables = new ArrayList<>();
    for (ObjectName name : names) {
      if (cluster.rules().covers(name) && catalog.table(name) == null) {
        Optional.ofNullable(first.find(connection -> storage.describe(connection, name)))
            .ifPresent(tables::add);
      }
    }
    return tables;
  }
}
