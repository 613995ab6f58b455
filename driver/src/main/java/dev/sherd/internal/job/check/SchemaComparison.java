package dev.sherd.internal.job.check;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.EntryCodec;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.session.ClusterServices;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the shards whose catalog or physical tables differ from shard 0's. */
record SchemaComparison(ClusterServices cluster, Catalog catalog) {
  List<String> catalogFaults() throws SQLException {
    List<String> faults = new ArrayList<>();
    Set<String> expected = entriesOf(0);
    for (int shard : catalog.ring().shards()) {
      if (shard > 0 && !entriesOf(shard).equals(expected)) {
        faults.add("the catalog on shard " + shard + " differs from shard 0's");
      }
    }
    return faults;
  }

  private Set<String> entriesOf(int shard) throws SQLException {
    return cluster.pool().use(shard, cluster.metadata().tables()::storedCatalog).entries().stream()
        .map(EntryCodec::encode)
        .collect(Collectors.toSet());
  }

  List<String> faultsOf(Table table) throws SQLException {
    List<String> faults = new ArrayList<>();
    List<Table> stored = new ArrayList<>(List.of(table));
    table.globalIndexes().forEach(index -> stored.add(index.entries(table)));
    for (Table each : stored) {
      Table expected = describe(0, each.base());
      for (int shard : each.single() ? new int[] {0} : catalog.ring().shards()) {
        for (ObjectName name : physicalTables(shard, each)) {
          Table found = describe(shard, name);
          // A partition may have expired meanwhile.
          if (found == null && physicalTables(shard, each).contains(name)) {
            faults.add("shard " + shard + " lacks the table " + name);
          } else if (found != null
              && expected != null
              && !found.columns().equals(expected.columns())) {
            faults.add("the columns of " + name + " on shard " + shard + " differ from shard 0's");
          } else if (found != null
              && expected != null
              && !indexesOf(found).equals(indexesOf(expected))) {
            faults.add("the indexes of " + name + " on shard " + shard + " differ from shard 0's");
          }
        }
      }
    }
    return faults;
  }

  /** Without their names, which differ between partitions. */
  private static List<String> indexesOf(Table table) {
    return table.indexes().stream()
        .map(index -> index.kind() + " " + index.columns())
        .sorted()
        .toList();
  }

  private List<ObjectName> physicalTables(int shard, Table table) throws SQLException {
    return table.partitioning() == null
        ? List.of(table.base())
        : cluster
            .pool()
            .use(shard, connection -> cluster.metadata().tables().readState(connection, 0))
            .physicalTables(table);
  }

  private @Nullable Table describe(int shard, ObjectName name) throws SQLException {
    return cluster
        .pool()
        .use(
            shard,
            connection ->
                Optional.ofNullable(
                    connection.find(
                        physical -> cluster.backend().storage().describe(physical, name))))
        .orElse(null);
  }
}
