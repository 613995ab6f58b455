package dev.sherd.internal.plan.text;

import dev.sherd.internal.sql.Argument;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One statement as a shard is sent it.
 *
 * @param arguments one for each {@code ?}; none is a literal
 * @param tables the physical tables that it names
 * @param reusable whether the same text is likely to come again
 */
public record ShardSql(
    int shard, String sql, List<Argument> arguments, List<String> tables, boolean reusable) {
  /** A statement of Sherd's own. */
  public static ShardSql of(int shard, String sql, @Nullable Object... values) {
    List<Argument> arguments = new ArrayList<>();
    for (Object value : values) {
      arguments.add(Argument.Bound.of(value));
    }
    return new ShardSql(shard, sql, arguments, List.of(), true);
  }

  public ShardSql on(int otherShard) {
    return new ShardSql(otherShard, sql, arguments, tables, reusable);
  }

  /** The same, for a statement that is not to be kept prepared. */
  public ShardSql once() {
    return new ShardSql(shard, sql, arguments, tables, false);
  }
}
