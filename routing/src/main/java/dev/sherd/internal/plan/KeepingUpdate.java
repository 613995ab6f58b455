package dev.sherd.internal.plan;

import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.prune.KeyFilter;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE of one row by its primary key, narrowed to a row whose watched columns already hold
 * what it assigns. Those are the columns that place the row, or that an index or a foreign key
 * depends on. Hibernate assigns every column, and seldom changes these.
 *
 * @param firstValue from this argument on, the query takes one for each of the columns
 */
public record KeepingUpdate(
    ShardQuery query, KeyFilter primaryKey, List<Kept> columns, int firstValue) {
  /** A watched column, and what is assigned to it. */
  public record Kept(ValueType type, Value assigned, boolean places) {}

  /** If it finds a row, the write is done. Null if no one statement is sure to be right. */
  public @Nullable ShardSql statement(PlanContext context) throws SQLException {
    Argument[] values = new Argument[columns.size()];
    for (int i = 0; i < values.length; i++) {
      Kept column = columns.get(i);
      Argument given = context.resolve(column.assigned);
      Object stored = column.type.stored(given, context.services());
      if (stored == null
          ? column.places
          : !stored.equals(column.type.compared(given, context.services()))) {
        return null;
      }
      // A NULL may have been bound with any type.
      values[i] = stored == null ? Argument.Literal.NULL : given;
    }
    if (!primaryKey.allowsOneKey(context)) {
      return null;
    }
    PlanContext narrowed = context.with(firstValue, values);
    ShardSql likely = query.onLikelyShard(narrowed);
    if (likely != null) {
      return likely;
    }
    BitSet shards = query.shards(narrowed);
    List<ShardSql> statements = shards.cardinality() == 1 ? query.on(shards, narrowed) : List.of();
    return statements.size() == 1 ? statements.get(0) : null;
  }
}
