package dev.sherd.internal.plan.prune;

import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.syntax.Operator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a statement demands of a table's key or partition column. */
public sealed interface Filter {

  /** All of the parts. */
  record And(List<Filter> parts) implements Filter {}

  /** At least one of the parts. */
  record Or(List<Filter> parts) implements Filter {}

  /**
   * A comparison with at least one of some values.
   *
   * @param column which column of the key
   * @param ofDate whether it is {@code date(column)} that is compared
   * @param array whether the one value is an array of them
   */
  record Test(int column, boolean ofDate, Operator operator, List<Operand> values, boolean array)
      implements Filter {
    /** The values to compare with; null if they are an array that cannot be read. */
    @Nullable List<Argument> arguments(PruningContext context) throws SQLException {
      List<Argument> arguments = new ArrayList<>(values.size());
      for (Operand value : values) {
        Argument argument = context.resolve(value);
        if (argument instanceof Argument.Many many) {
          arguments.addAll(many.values());
        } else {
          arguments.add(argument);
        }
      }
      return array ? context.services().elements(arguments.get(0)) : arguments;
    }
  }
}
