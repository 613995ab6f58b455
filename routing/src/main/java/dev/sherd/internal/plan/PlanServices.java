package dev.sherd.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.ColocatedKeys;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.prune.PruningServices;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the driver supplies to a running plan. */
public interface PlanServices extends PruningServices {

  /** The cheapest shard on which to read what every shard has. */
  int anyShard() throws SQLException;

  /** False where the connection has turned them off, as SQLite does by default. */
  boolean enforcesForeignKeys() throws SQLException;

  /** Whether 0 for an identity column asks for a key, under the connection's {@code sql_mode}. */
  default boolean zeroAsksForKey() throws SQLException {
    return namespace().dialect().has(Dialect.Trait.ZERO_ASKS_FOR_KEY);
  }

  /** The row of a query that reads no table. */
  List<Argument.Fetched> row(Template query, List<Argument> arguments) throws SQLException;

  /** The first row of a query; empty if it has none. */
  List<Argument> firstRow(ReadPlan query, PlanContext context) throws SQLException;

  /** Any of Sherd's functions but those that hash. */
  Argument call(SherdFunction function, @Nullable Sequence sequence, List<Argument> operands)
      throws SQLException;

  /** Makes a sequence's later keys lie beyond this one. */
  void advancePast(Sequence sequence, long key) throws SQLException;

  /** The next key for an identity column. */
  default Argument nextKey(Sequence sequence) throws SQLException {
    return call(SherdFunction.NEXT_VALUE, sequence, List.of());
  }

  /** The next key of a colocated sequence that falls in this bucket. */
  default long nextKeyIn(int bucket, Sequence sequence) throws SQLException {
    return ColocatedKeys.inBucket(
        bucket, () -> (Long) requireNonNull(((Argument.Bound) nextKey(sequence)).value()));
  }
}
