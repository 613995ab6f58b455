package dev.sherd.internal.backend.postgres;

import static dev.sherd.internal.dialect.postgres.PostgresDialect.SYNTAX;

import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a session's SET into one that lasts for a transaction. */
final class LocalSets {
  private static final String TEXT = "'(?:[^']|'')*+'";
  private static final Pattern SET_CONFIG =
      Pattern.compile("SELECT set_config\\((" + TEXT + "), (" + TEXT + "|NULL), false\\)");
  private static final Pattern SCHEMA = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^,\\s]+");
  private static final String CHARACTERISTICS = "SET LOCAL CHARACTERISTICS AS ";

  private LocalSets() {}

  /** For the transaction in which it is made. */
  static String now(String set) throws SQLException {
    String local = local(set);
    // These are for later transactions only.
    return local.startsWith(CHARACTERISTICS) ? "" : local;
  }

  /** For the start of each later one. It is no query, which would take the snapshot too soon. */
  static String later(String set) throws SQLException {
    return local(withoutQuery(set))
        .replace(CHARACTERISTICS, "SET ")
        .replaceFirst("(?i)^(SET LOCAL \"?)default_(transaction_)", "$1$2");
  }

  private static String local(String set) throws SQLException {
    if (SET_CONFIG.matcher(set).matches()) {
      return set.replaceFirst("false\\)$", "true)");
    }
    Tokens tokens = Tokens.of(set, SYNTAX);
    TokenReader in = new TokenReader(tokens);
    boolean resets = in.accept("RESET");
    if (resets && in.sees("ALL")) {
      throw SqlState.REFUSED.error(
          "Behind a pooler, RESET ALL cannot be part of a transaction. Send it in auto-commit mode.");
    }
    if (!resets
        && (!in.accept("SET")
            || in.sees("LOCAL")
            || in.sees("TRANSACTION")
            || in.sees("CONSTRAINTS"))) {
      return set;
    }
    if (in.accept("SESSION", "CHARACTERISTICS", "AS")) {
      return CHARACTERISTICS + tokens.text(new Span(in.position(), tokens.size()));
    }
    if (!in.sees("SESSION", "AUTHORIZATION")) {
      in.accept("SESSION");
    }
    String rest = tokens.text(new Span(in.position(), tokens.size()));
    return "SET LOCAL "
        + rest
        + (!resets
            ? ""
            : in.sees("TIME", "ZONE") || in.sees("SESSION") ? " DEFAULT" : " TO DEFAULT");
  }

  private static String withoutQuery(String set) {
    Matcher call = SET_CONFIG.matcher(set);
    if (!call.matches()) {
      return set;
    }
    String name = Syntax.lowerAscii(unquoted(call.group(1)));
    String value = call.group(2).equals("NULL") ? "DEFAULT" : call.group(2);
    if (name.equals("search_path") && value.startsWith("'")) {
      // SET takes a text for one schema, and set_config for a list.
      value =
          SCHEMA
              .matcher(unquoted(value))
              .results()
              .map(
                  schema ->
                      schema.group(1) == null
                          ? Syntax.lowerAscii(schema.group())
                          : schema.group(1).replace("\"\"", "\""))
              .map(SYNTAX::quoteString)
              .reduce((a, b) -> a + ", " + b)
              .orElse("''");
    }
    return "SET " + SYNTAX.quoteName(name) + " = " + value;
  }

  private static String unquoted(String text) {
    return text.substring(1, text.length() - 1).replace("''", "'");
  }
}
