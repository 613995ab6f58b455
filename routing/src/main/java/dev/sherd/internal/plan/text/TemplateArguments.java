package dev.sherd.internal.plan.text;

import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.List;

/** The arguments that fill a {@link Template}, and the dialect in which they are written. */
public interface TemplateArguments {
  Dialect dialect();

  /** The argument of this index, which may have to be computed first. */
  Argument argument(int index) throws SQLException;

  /** An argument that is known to need no computing. */
  Argument given(int index);

  static TemplateArguments of(Dialect dialect, List<? extends Argument> arguments) {
    return new TemplateArguments() {
      @Override
      public Dialect dialect() {
        return dialect;
      }

      @Override
      public Argument argument(int index) {
        return given(index);
      }

      @Override
      public Argument given(int index) {
        return arguments.get(index);
      }
    };
  }
}
