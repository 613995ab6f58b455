package dev.sherd.internal.procedure;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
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

  /** A scope with what a handler can ask about its error. */
  static Scope describe(SQLException error, Scope outer, Program.Language language) {
    boolean postgres = language == Program.Language.PLPGSQL;
    Map<String, String> facts =
        Map.of(
            postgres ? "sqlstate" : "sherd_state",
            String.valueOf(error.getSQLState()),
            postgres ? "sqlerrm" : "sherd_message",
            part(error, "^(?:ERROR: |\\(conn=\\d+\\) )?(.*)"),
            "sherd_code",
            Integer.toString(error.getErrorCode()),
            "sherd_detail",
            part(error, "\n  Detail: (.*)"),
            "sherd_hint",
            part(error, "\n  Hint: (.*)"),
            "sherd_constraint",
            part(error, "^.* violates [a-z ]+ constraint \"(.*?)\""));
    Scope scope = outer.inner("");
    facts.forEach(
        (name, value) ->
            scope.add(
                new Variable(
                    Column.of(name, "text", ""),
                    new Argument.Fetched(value, postgres ? "text" : null))));
    return scope;
  }

  /** The group's text in the message, without the shard; empty if it has none. */
  private static String part(SQLException error, String pattern) {
    Matcher part =
        Pattern.compile(pattern)
            .matcher(String.valueOf(error.getMessage()).replaceAll(" \\[shard .*", ""));
    return part.find() ? part.group(1) : "";
  }
}
