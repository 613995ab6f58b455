package dev.sherd.internal.plan;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the driver supplies to a running plan. */
public interface PlanServices extends Evaluator {
  Namespace namespace();

  ZoneId zone();

  /** The cheapest shard on which to read what every shard has. */
  int anyShard() throws SQLException;

  Partitions partitions(Table table, int shard) throws SQLException;

  /** The lower edge of the table's window. */
  @Nullable PartitionId edge(Table table);

  /** Notes that the answer is right only if the shard has no partition that is not known here. */
  void reliesOnAbsence(int shard);

  /** Where the entries that these statements find lead; null if one of them finds too many. */
  @Nullable Collection<IndexLookup.RowLocation> lookUp(GlobalIndex index, List<ShardSql> statements)
      throws SQLException;

  /** False where the connection has turned them off, as SQLite does by default. */
  boolean enforcesForeignKeys() throws SQLException;

  /** The one value of a query. */
  Argument scalar(ReadPlan query, PlanContext context) throws SQLException;

  /** Any of Sherd's functions but those that hash. */
  Argument call(SherdFunction function, @Nullable Sequence sequence, List<Argument> operands)
      throws SQLException;

  /** Makes a sequence's later keys lie beyond this one. */
  void advancePast(Sequence sequence, long key) throws SQLException;

  /** The elements of an array, or null if they cannot be read. */
  @Nullable List<Argument> elements(Argument array) throws SQLException;
}
