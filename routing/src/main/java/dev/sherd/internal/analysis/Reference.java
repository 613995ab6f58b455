package dev.sherd.internal.analysis;

import static java.util.Objects.requireNonNull;

import java.util.List;

/** What a name, or a position in ORDER BY or GROUP BY, stands for. */
public sealed interface Reference {
  /** One column of one source. */
  record ToColumn(ColumnRef column) implements Reference {}

  /** A result column of the same SELECT, counted from 0. */
  record ToOutput(Block block, int position) implements Reference {
    public Output output() {
      return requireNonNull(block.outputs()).get(position);
    }
  }

  /** Any or all of these columns, or something that is no column. */
  record Uncertain(List<ColumnRef> candidates) implements Reference {}

  default List<ColumnRef> columns() {
    if (this instanceof ToColumn one) {
      return List.of(one.column());
    }
    return this instanceof Uncertain some ? some.candidates() : List.of();
  }

  /** Whether it is no column that the statement is known to have, and so may be a variable. */
  default boolean isFree() {
    return this instanceof Uncertain
        && columns().stream().allMatch(column -> column.name().isEmpty());
  }
}
