package dev.sherd.internal.plan.prune;

import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.plan.text.TemplateArguments;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks a global index where the rows that pass a filter lie.
 *
 * @param query has a marker for each operand
 * @param ofColocatedKey whether it asks a unique index for one value of a colocated identity
 */
public record IndexLookup(
    GlobalIndex index,
    String entries,
    @Nullable ShardFilter shards,
    Template query,
    List<Operand> operands,
    boolean ofColocatedKey) {
  /** With more entries than this on one shard, visiting every place is no worse. */
  public static final int MOST_ENTRIES = 2000;

  /** Where the row of one index entry lies. */
  public record RowLocation(int bucket, @Nullable PartitionId partition) {}

  /**
   * The shard of the index's entry, if it asks for one colocated key, whose row most likely lies
   * there too. Otherwise -1.
   */
  public int likelyShard(PruningContext context) throws SQLException {
    if (!ofColocatedKey
        || shards == null
        || context.resolve(operands.get(0)) instanceof Argument.Many) {
      return -1;
    }
    BitSet asked = new BitSet();
    shards.addShards(asked, context);
    return asked.cardinality() == 1 ? asked.nextSetBit(0) : -1;
  }

  /** The locations of the matching rows; null if there are too many. */
  @Nullable Collection<RowLocation> locations(PruningContext context) throws SQLException {
    BitSet asked = new BitSet();
    if (shards == null) {
      asked.set(0);
    } else {
      shards.addShards(asked, context);
    }
    List<Argument> arguments = new ArrayList<>();
    for (Operand operand : operands) {
      arguments.add(context.resolve(operand));
    }
    TemplateArguments own = TemplateArguments.of(context.dialect(), arguments);
    List<ShardSql> statements = new ArrayList<>();
    for (int shard = asked.nextSetBit(0); shard >= 0; shard = asked.nextSetBit(shard + 1)) {
      statements.add(query.fill(shard, own, List.of(entries)));
    }
    return statements.isEmpty() ? List.of() : context.services().lookUp(index, statements);
  }
}
