package dev.sherd.internal.metadata;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.PartitionId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The partitions of one shard, by table id, as of one version. Immutable. */
public record ShardState(long version, Map<Long, Partitions> tables) {
  public Partitions of(long table) {
    return tables.getOrDefault(table, Partitions.NONE);
  }

  public Partitions.@Nullable Partition find(Table table, PartitionId id) {
    return of(table.id()).all().get(id);
  }

  /** The table's base, and then its partitions. */
  public List<ObjectName> physicalTables(Table table) {
    Stream<ObjectName> partitions = of(table.id()).all().keySet().stream().map(table::physical);
    return Stream.concat(Stream.of(table.base()), partitions).toList();
  }

  /** With a partition that exists, and has had at least the given kinds of value. */
  public ShardState with(long table, PartitionId id, int kinds, long newVersion) {
    Partitions.Partition old = of(table).all().get(id);
    Map<Long, Partitions> more = new HashMap<>(tables);
    more.put(
        table,
        of(table)
            .with(
                old == null
                    ? new Partitions.Partition(id, kinds, 0)
                    : new Partitions.Partition(id, old.kinds() | kinds, old.expiredAt())));
    return new ShardState(newVersion, more);
  }
}
