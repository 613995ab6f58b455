package dev.sherd.internal.procedure;

import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Chooses the handler of an error. */
final class Handlers {
  /**
   * Refusals, limits and what ends a transaction or a call. One database would not have had them.
   */
  private static final Pattern NEVER_HANDLED = Pattern.compile("(0A|08|40|54|57|HYT).*");

  private Handlers() {}

  /** PL/pgSQL takes the first that fits, and MariaDB and MySQL the most specific. */
  static Program.@Nullable Handler find(List<Program.Handler> handlers, SQLException error) {
    String state = String.valueOf(error.getSQLState());
    Program.Handler best = null;
    int bestFit = -1;
    for (Program.Handler handler :
        NEVER_HANDLED.matcher(state).matches() ? List.<Program.Handler>of() : handlers) {
      for (String condition : handler.conditions()) {
        boolean fits =
            condition.isEmpty()
                ? !state.matches("0[12]...|P0004")
                : state.startsWith(condition) || condition.equals("#" + error.getErrorCode());
        int fit =
            handler.action() == Program.Handler.Action.UNDO
                ? 0
                : condition.startsWith("#") ? 6 : condition.length();
        if (fits && fit > bestFit) {
          best = handler;
          bestFit = fit;
        }
      }
    }
    return best;
  }

  /** Without the severity, the details and the shard. */
  static String message(SQLException error) {
    return String.valueOf(error.getMessage()).replaceAll("(?s)^ERROR: |(\n| \\[shard ).*", "");
  }
}
