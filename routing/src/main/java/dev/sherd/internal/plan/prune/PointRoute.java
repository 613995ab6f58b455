package dev.sherd.internal.plan.prune;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.syntax.Operator;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The route of a statement that gives one value for the hash key, and one for the partition column
 * if there is one. It allocates nothing for an integer key. Where it cannot tell, the filters
 * decide.
 */
public final class PointRoute {
  private final Table table;
  private final ValueType keyType;
  private final int keyArgument;
  private final int partitionArgument;
  private final @Nullable Grain grain;
  private final boolean namesOneRow;

  private PointRoute(Table table, ValueType keyType, int keyArgument, int partitionArgument) {
    this.table = table;
    this.keyType = keyType;
    this.keyArgument = keyArgument;
    this.partitionArgument = partitionArgument;
    this.namesOneRow = table.identifyingKey().equals(table.distribution().columns());
    this.grain = table.partitioning() == null ? null : table.partitioning().grain();
  }

  /**
   * Null unless one argument gives the key of every table, and at most one of them has partitions.
   */
  public static @Nullable PointRoute of(List<TableAccess> routing, List<TableAccess> slots) {
    if (routing.isEmpty() || slots.size() > 1 || !routing.containsAll(slots)) {
      return null;
    }
    PointRoute route = of(slots.isEmpty() ? routing.get(0) : slots.get(0));
    for (TableAccess access : routing) {
      PointRoute other = of(access);
      if (route == null
          || other == null
          || other.keyArgument != route.keyArgument
          || !other.keyType.family().equals(route.keyType.family())) {
        return null;
      }
    }
    return route;
  }

  private static @Nullable PointRoute of(TableAccess access) {
    if (!(access.key() instanceof KeyFilter key)
        || key.types().size() != 1
        || argument(key.filter()) < 0) {
      return null;
    }
    PartitionPruner pruner = access.partitions();
    if (pruner != null) {
      Partitioning partitioning = pruner.partitioning();
      ValueType.Category plain =
          partitioning.grain() == null ? ValueType.Category.INTEGER : ValueType.Category.DATE;
      if (argument(pruner.filter()) < 0
          || pruner.type().category() != plain
          || partitioning.form() == Partitioning.Form.FROM_UNIXTIME) {
        return null;
      }
    }
    return new PointRoute(
        access.table(),
        key.types().get(0),
        argument(key.filter()),
        pruner == null ? -1 : argument(pruner.filter()));
  }

  /** The index of the argument that the column must equal, or -1. */
  private static int argument(Filter filter) {
    return filter instanceof Filter.Test test
            && test.operator() == Operator.EQUAL
            && !test.ofDate()
            && !test.array()
            && test.values().size() == 1
        ? test.values().get(0).argumentIndex()
        : -1;
  }

  public Table table() {
    return table;
  }

  /** Whether the hash key is the table's primary key too. */
  public boolean namesOneRow() {
    return namesOneRow;
  }

  public int keyArgument() {
    return keyArgument;
  }

  /** -1 if the table has no partitions. */
  public int partitionArgument() {
    return partitionArgument;
  }

  /** -1 if it cannot tell. */
  public int shard(Argument value, Ring ring, Evaluator backend) throws SQLException {
    Object key = key(value, backend);
    return key == null ? -1 : ring.shardOf(KeyTokens.of(key));
  }

  /** The canonical key that equals the value; null if it cannot tell. */
  public @Nullable Object key(Argument value, Evaluator backend) throws SQLException {
    Object key = value instanceof Argument.Many ? null : keyType.compared(value, backend);
    return ValueType.UNKNOWN.equals(key) ? null : key;
  }

  /**
   * The number of the partition, or {@link Partitions#NO_NUMBER} unless the value plainly names one
   * that is live and known to have had a row.
   */
  public long partition(Argument value, Partitions known, @Nullable PartitionId edge) {
    Object given =
        value instanceof Argument.Bound bound && bound.setter() != Argument.Setter.TYPED_OBJECT
            ? bound.value()
            : null;
    long number = Partitions.NO_NUMBER;
    if (grain != null && given instanceof LocalDate day) {
      number = grain.numberOf(day);
    } else if (grain == null && (given instanceof Long || given instanceof Integer)) {
      number = ((Number) given).longValue();
    }
    return known.hasOrdinary(number) && !Lifecycle.isExpired(PartitionId.of(number), edge)
        ? number
        : Partitions.NO_NUMBER;
  }
}
