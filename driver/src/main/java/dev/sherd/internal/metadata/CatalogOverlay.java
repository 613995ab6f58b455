package dev.sherd.internal.metadata;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.PartitionId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The changes to the catalog and the partitions that only one transaction sees so far. Immutable,
 * so that a savepoint can keep it.
 *
 * @param schema set once the transaction has run DDL
 * @param outlastsLease whether its commit must wait until no JVM trusts the older catalog
 */
public record CatalogOverlay(
    @Nullable Schema schema,
    Map<Integer, ShardState> states,
    List<Use> uses,
    boolean outlastsLease) {
  public static final CatalogOverlay NONE = new CatalogOverlay(null, Map.of(), List.of(), false);

  /** A partition's first row of some kind. */
  public record Use(int shard, Table table, PartitionId partition, int kind) {}

  public boolean isEmpty() {
    return schema == null && states.isEmpty() && uses.isEmpty();
  }

  public CatalogOverlay with(int shard, ShardState state) {
    Map<Integer, ShardState> more = new HashMap<>(states);
    more.put(shard, state);
    return new CatalogOverlay(schema, more, uses, outlastsLease);
  }

  public CatalogOverlay with(Use use) {
    List<Use> more = new ArrayList<>(uses);
    more.add(use);
    return new CatalogOverlay(schema, states, more, outlastsLease);
  }

  /** Each shard's partitions are read again when they are needed. */
  public CatalogOverlay with(Catalog catalog, boolean outlasts) {
    return new CatalogOverlay(new Schema(catalog), Map.of(), uses, outlastsLease || outlasts);
  }

  /** Whether the transaction has marked the partition as having such a value. */
  public boolean uses(int shard, Table table, PartitionId partition, int kind) {
    return uses.stream()
        .anyMatch(
            use ->
                use.shard == shard
                    && (use.kind & kind) != 0
                    && use.table.id() == table.id()
                    && use.partition.equals(partition));
  }
}
