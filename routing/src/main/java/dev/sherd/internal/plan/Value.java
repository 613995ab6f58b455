package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.plan.prune.Operand;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.ClockWords;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where an argument comes from when a plan runs. */
public sealed interface Value extends Operand {
  /** The statement's argument of this index. */
  record Given(int index) implements Value {
    @Override
    public int argumentIndex() {
      return index;
    }
  }

  /** Known already. */
  record Fixed(Argument argument) implements Value {}

  /** The one value of a query; NULL if it has no row. */
  record Evaluated(ReadPlan query) implements Value {}

  /** One column of a reading of the clock. */
  record Clock(ClockReading reading, int column) implements Value {}

  /** The value as a constant in the text. PostgreSQL takes two parameters for two expressions. */
  record Spelt(Value inner) implements Value {}

  /** A value whose markers mean its own operands, not the statement's arguments. */
  record Scoped(Value inner, List<Value> operands) implements Value {}

  /** A value that needs no argument, and is computed once for all the rows of a statement. */
  record Once(Value inner) implements Value {}

  /** A value that is refused if it has one of the {@link ClockWords}. */
  record NoClockWord(Value inner) implements Value {}

  /** One of Sherd's functions. */
  record Call(SherdFunction function, @Nullable Sequence sequence, List<Value> operands)
      implements Value {}
}
