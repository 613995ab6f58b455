package dev.sherd.internal.cluster;

import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Refuses to open a cluster whose tables are not as its rules file says. */
record RuleCheck(Cluster cluster) {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  void run() throws SQLException {
    if (cluster.options().rules() == null) {
      return;
    }
    List<Table> tables = new ArrayList<>();
    if (!cluster.sides().use(0, this::unlisted).isEmpty()) {
      // A table that another JVM is creating looks like one from before Sherd, until it unlocks.
      tables.addAll(cluster.sides().locked(0, PATIENCE, this::unlisted));
    }
    tables.addAll(cluster.view().schema().catalog().tables());
    for (Table table : tables) {
      cluster.rules().requireAgreement(table, cluster.dialect().syntax());
    }
  }

  /** The tables of shard 0 that have a rule and no entry in the catalog. */
  private List<Table> unlisted(Link first) throws SQLException {
    Storage storage = cluster.backend().storage();
    List<ObjectName> names = first.call(storage::userTables);
    Catalog catalog = cluster.log().catchUp(first);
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
