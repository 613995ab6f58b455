package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The options of a COPY in text or CSV, and how they write a row. */
final class CopyFormat {
  final boolean csv;
  final char delimiter;
  final char quote;
  final char escape;
  final String nullText;
  final boolean header;

  /** By option, the columns that it names; {@code *} stands for all. */
  private final Map<String, List<String>> forced = new HashMap<>();

  private final Map<String, String> options = new HashMap<>();

  /** Reads the options, in either of their syntaxes, up to the end of the statement. */
  CopyFormat(TokenReader in) throws SQLException {
    in.accept("WITH");
    boolean listed = in.accept("(");
    while (!in.atEnd() && !in.sees(")")) {
      option(in, listed);
      in.accept(",");
    }
    in.accept(")");
    String format = options.getOrDefault("FORMAT", "text");
    String heading = options.getOrDefault("HEADER", "false");
    if (!in.atEnd()
        || !format.matches("text|csv")
        || heading.equals("match")
        || !options.getOrDefault("ENCODING", "utf8").matches("(?i)utf-?8|unicode")) {
      throw refusal();
    }
    csv = format.equals("csv");
    header = heading.matches("(?i)true|on|1");
    delimiter = character("DELIMITER", csv ? ',' : '\t');
    quote = character("QUOTE", '"');
    escape = character("ESCAPE", quote);
    nullText = options.getOrDefault("NULL", csv ? "" : "\\N");
    if (nullText.indexOf(delimiter) >= 0
        || (csv ? delimiter == quote : String.valueOf(delimiter).matches("[\\\\.a-z0-9]"))
        || (!csv
            && (!forced.isEmpty()
                || options.containsKey("QUOTE")
                || options.containsKey("ESCAPE")))) {
      throw SqlState.BAD_VALUE.error("These options of COPY do not go together.");
    }
  }

  private void option(TokenReader in, boolean listed) throws SQLException {
    String name = in.next().word();
    if (name.equals("FORCE")) {
      name = in.accept("NOT", "NULL") ? "FORCE_NOT_NULL" : "FORCE_" + in.next().word();
    }
    switch (name) {
      case "CSV" -> options.put("FORMAT", "csv");
      case "HEADER", "FREEZE" ->
          options.put(name, listed && !in.sees(",") && !in.sees(")") ? value(in) : "true");
      case "FORMAT", "DELIMITER", "NULL", "QUOTE", "ESCAPE", "ENCODING" -> {
        in.accept("AS");
        options.put(name, value(in));
      }
      case "FORCE_QUOTE", "FORCE_NOT_NULL", "FORCE_NULL" -> {
        List<String> columns = new ArrayList<>();
        if (in.sees("(")) {
          columns.addAll(in.nameList());
        } else {
          do {
            columns.add(in.accept("*") ? "*" : in.name());
          } while (!listed && in.accept(","));
        }
        forced.put(name, columns);
      }
      default -> throw refusal();
    }
  }

  private static String value(TokenReader in) throws SQLException {
    Token token = in.peek();
    if (token.kind() != Token.Kind.STRING) {
      return Syntax.lowerAscii(in.next().text());
    }
    return token.text().matches("(?is)E'.*")
        ? CopyReader.unescape(
            in.next().text().substring(2, token.text().length() - 1).replace("''", "'"))
        : in.string();
  }

  private char character(String option, char usual) throws SQLException {
    String given = options.getOrDefault(option, String.valueOf(usual));
    if (!given.matches("[\\x01-\\x7f&&[^\\r\\n]]")) {
      throw SqlState.BAD_VALUE.error(
          "The " + option + " of COPY must be one character of one byte.");
    }
    return given.charAt(0);
  }

  private static SQLException refusal() {
    return SqlState.REFUSED.error(
        "Sherd copies text and CSV in UTF-8, with no WHERE, DEFAULT, ON_ERROR or HEADER MATCH.");
  }

  /** For each column, whether an option such as FORCE_NULL names it. */
  boolean[] forces(String option, List<String> columns) throws SQLException {
    List<String> named = forced.getOrDefault(option, List.of());
    if (!named.contains("*") && !columns.containsAll(named)) {
      throw SqlState.UNKNOWN_COLUMN.error(option + " names a column that is not copied.");
    }
    boolean[] forces = new boolean[columns.size()];
    for (int i = 0; i < forces.length; i++) {
      forces[i] = named.contains("*") || named.contains(columns.get(i));
    }
    return forces;
  }

  void write(@Nullable String value, boolean quoted, boolean alone, StringBuilder out) {
    if (value == null) {
      out.append(nullText);
    } else if (!csv) {
      writeText(value, delimiter, out);
    } else if (quoted
        || value.equals(nullText)
        || (alone && value.equals("\\."))
        || value.chars().anyMatch(c -> c == delimiter || c == quote || c == '\n' || c == '\r')) {
      out.append(quote);
      value
          .chars()
          .forEach(c -> (c == quote || c == escape ? out.append(escape) : out).append((char) c));
      out.append(quote);
    } else {
      out.append(value);
    }
  }

  static void writeText(String value, char delimiter, StringBuilder out) {
    int plain = 0;
    for (int i = 0; i < value.length(); i++) {
      char c = value.charAt(i);
      int control = c < ' ' ? CopyReader.CONTROLS.indexOf(c) : -1;
      if (control >= 0 || c == '\\' || c == delimiter) {
        out.append(value, plain, i)
            .append('\\')
            .append(control >= 0 ? CopyReader.LETTERS.charAt(control) : c);
        plain = i + 1;
      }
    }
    // Appending a range would go character by character.
    out.append(value.substring(plain));
  }
}
