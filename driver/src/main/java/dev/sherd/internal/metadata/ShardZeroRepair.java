package dev.sherd.internal.metadata;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fills Sherd's tables on shard 0 again, after they were emptied, from the other shards and from
 * the physical tables. The shard's identity comes last, so a repair that is cut off can be run
 * again.
 */
record ShardZeroRepair(
    MetadataTables tables, Backend backend, Dialect dialect, List<ShardConnection> shards) {
  private static final Logger LOG = LoggerFactory.getLogger(ShardZeroRepair.class);

  void run(ShardIdentity ofDonor) throws SQLException {
    ShardConnection first = shards.get(0);
    ShardConnection donor = shards.get(1);
    Versions versions = tables.versions(donor);
    Catalog catalog =
        tables.readCatalog(
            donor, versions.catalog(), Ring.fromStored(ofDonor.ring(), ofDonor.shardCount()));
    Set<ObjectName> present = Set.copyOf(first.call(backend.storage()::tables));
    for (Table table : catalog.tables()) {
      if (!present.contains(table.base())) {
        throw SqlState.CANNOT_CONNECT.error(
            "Shard 0 lacks "
                + table.name()
                + ", so it has lost more than Sherd's records. Restore it from a backup.");
      }
    }
    first.run(tables::clear);
    for (Table table : catalog.tables()) {
      for (PartitionId id :
          table.partitioning() == null ? Set.<PartitionId>of() : partitions(table, present)) {
        restore(table, id);
      }
    }
    restoreCounters(catalog, ofDonor.cluster());

    first.transact(
        physical -> {
          tables.insertIdentity(first, ofDonor.forShard(0));
          tables.writeCatalog(first, catalog.entries(), versions.catalog());
          return true;
        });
    LOG.warn(
        "Sherd's tables on shard 0 have been filled again. Rows that were deleted from its other tables have not.");
  }

  /** A label tells its value, unless that is a text which it only abbreviates. */
  private Set<PartitionId> partitions(Table table, Set<ObjectName> present) throws SQLException {
    Set<PartitionId> candidates = new TreeSet<>();
    for (ShardConnection other : shards.subList(1, shards.size())) {
      candidates.addAll(tables.partitionsOf(other, table.id()));
    }
    Partitioning partitioning = requireNonNull(table.partitioning());
    boolean ofText =
        partitioning.grain() == null
            && dialect.valueType(table.column(partitioning.column())).category()
                == ValueType.Category.TEXT;
    String stem =
        table
            .physical(new PartitionId(0, "x".repeat(24)))
            .name()
            .replaceFirst("(_\\p{XDigit}{12})?__g\\d+__px+$", "");
    for (ObjectName name : present) {
      String label =
          name.name().substring(name.name().lastIndexOf("__p") + 1).replaceFirst("^_p", "");
      if (!name.name().startsWith(stem)
          || !name.name().contains("__g" + table.generation() + "__p")) {
        continue;
      }
      if (!ofText && label.matches("m?\\d{1,18}")) {
        candidates.add(PartitionId.of(Long.parseLong(label.replace('m', '-'))));
      } else if (ofText) {
        candidates.add(new PartitionId(0, label));
        String value =
            name.name().startsWith(table.base().name() + "__p") || !stem.equals(table.name().name())
                ? anyValue(name, partitioning.column())
                : null;
        candidates.addAll(
            value == null
                ? List.of()
                : List.of(
                    new PartitionId(0, value),
                    new PartitionId(0, value.stripTrailing().toLowerCase(Locale.ROOT))));
      }
    }
    candidates.removeIf(id -> !present.contains(table.physical(id)));
    Set<ObjectName> known = candidates.stream().map(table::physical).collect(Collectors.toSet());
    for (ObjectName name : present) {
      if (name.schema().equals(table.name().schema())
          && name.name().startsWith(table.base().name() + "__p")
          && !known.contains(name)
          && anyValue(name, partitioning.column()) != null) {
        throw SqlState.CANNOT_CONNECT.error(
            "Sherd cannot tell which partition " + name + " is. Restore shard 0 from a backup.");
      }
    }
    return candidates;
  }

  private @Nullable String anyValue(ObjectName table, String column) throws SQLException {
    String sql =
        "SELECT "
            + dialect.syntax().quoteName(column)
            + " FROM "
            + table.quoted(dialect.syntax())
            + " LIMIT 1";
    return shards.get(0).find(physical -> Jdbc.first(physical, row -> row.getString(1), sql));
  }

  private void restore(Table table, PartitionId id) throws SQLException {
    boolean used =
        anyValue(table.physical(id), requireNonNull(table.partitioning()).column()) != null;
    int kinds =
        Partitions.ORDINARY
            | (dialect.has(Dialect.Trait.DYNAMIC_TYPES) ? Partitions.EPOCH_NUMBER : 0);
    shards
        .get(0)
        .run(
            physical -> {
              tables.addPartition(physical, table, id);
              if (used) {
                tables.markUsed(physical, table, id, kinds);
              }
            });
  }

  /**
   * An identity goes on after the keys that are stored. Nothing tells what a sequence has issued.
   */
  private void restoreCounters(Catalog catalog, String cluster) throws SQLException {
    if (backend.sideDatabases() != null) {
      return;
    }
    Map<String, Long> next = new HashMap<>(Map.of(cluster, 1L));
    for (Entry entry : catalog.entries()) {
      if (entry instanceof Sequence sequence) {
        next.put(sequence.counter(), StoredKeys.USED_UP);
        LOG.warn(
            "The sequence {} issues no value until it is restarted, since its last one is not known.",
            sequence.name());
      } else if (entry instanceof Table table) {
        for (Column column : table.columns()) {
          if (column.identity() != null) {
            next.put(
                column.identity().sequence().counter(),
                new StoredKeys(tables, dialect.syntax()).counterAfter(table, column, shards));
          }
        }
      }
    }
    String counters = backend.storage().internalTable("sherd_counter");
    for (Map.Entry<String, Long> counter : next.entrySet()) {
      shards
          .get(0)
          .findUnless(
              FailureKind.DUPLICATE_KEY,
              physical ->
                  Jdbc.update(
                      physical,
                      "INSERT INTO " + counters + " VALUES (?, ?)",
                      counter.getKey(),
                      counter.getValue()));
    }
  }
}
