package dev.sherd.internal.plan.prune;

import dev.sherd.internal.analysis.HasNamespace;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the driver supplies so that filters can choose shards and partitions. */
public interface PruningServices extends Evaluator, HasNamespace {

  ZoneId zone();

  Partitions partitions(Table table, int shard) throws SQLException;

  /** The lower edge of the table's window. */
  @Nullable PartitionId edge(Table table);

  /**
   * Notes that the result is right only if the cached list of the shard's partitions is complete,
   * so that the driver checks it.
   */
  void reliesOnAbsence(int shard);

  /**
   * Runs the look-ups, and returns the row locations that they find; null if one finds too many.
   */
  @Nullable Collection<IndexLookup.RowLocation> lookUp(GlobalIndex index, List<ShardSql> statements)
      throws SQLException;

  /** The elements of an array, or null if they cannot be read. */
  @Nullable List<Argument> elements(Argument array) throws SQLException;
}
