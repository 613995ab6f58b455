package dev.sherd.benchmarks.twin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the SQL of a psql or mysqltest script, and leaves out the client's own commands. */
final class Script {
  private static final Pattern CLIENT_LINE = Pattern.compile("\\s*(\\\\|--|#|$).*");
  private static final Pattern CLIENT_STATEMENT =
      Pattern.compile("(?is)(let|eval|echo|error|source|while|inc|dec|(en|dis)able_\\w+)\\b.*");
  private static final Pattern DELIMITER =
      Pattern.compile("(?i)\\s*delimiter\\s+(\\S+?)[;|/]+\\s*");
  private static final Pattern COPY = Pattern.compile("(?is)COPY\\b.*\\b(STDIN|STDOUT)\\b.*");

  /** A statement, and the line on which it starts. */
  record Step(int line, String sql) {
    /** A comment that starts with S holds text for Sherd alone, such as a layout. */
    String forSherd() {
      return sql.replaceAll("/\\*S (.*?)\\*/", "$1");
    }
  }

  private Script() {}

  static List<Step> read(Path file, Syntax syntax) throws IOException {
    List<String> lines = new String(Files.readAllBytes(file), UTF_8).lines().toList();
    List<Step> steps = new ArrayList<>();
    StringBuilder text = new StringBuilder();
    String delimiter = ";";
    for (int i = 0, start = 0; i < lines.size(); i++) {
      String line = lines.get(i).replace("\\;", ";");
      Matcher change = DELIMITER.matcher(line);
      if (text.isEmpty() && change.matches()) {
        delimiter = change.group(1);
      } else if (!text.isEmpty() || !CLIENT_LINE.matcher(line).matches()) {
        start = text.isEmpty() ? i + 1 : start;
        text.append(line).append('\n');
        for (String sql : complete(text, delimiter, syntax)) {
          if (COPY.matcher(sql).matches()) {
            i = afterCopyData(lines, i, sql);
          } else if (!CLIENT_STATEMENT.matcher(sql).matches()) {
            steps.add(new Step(start, sql));
          }
        }
      }
    }
    return steps;
  }

  private static int afterCopyData(List<String> lines, int at, String copy) {
    return copy.matches("(?is).*\\bSTDIN\\b.*")
        ? at + Math.max(0, lines.subList(at, lines.size()).indexOf("\\."))
        : at;
  }

  /** Takes the statements out of the text, once it ends with a whole one. */
  private static List<String> complete(StringBuilder text, String delimiter, Syntax syntax) {
    String whole = text.toString().strip();
    List<String> statements = new ArrayList<>();
    if (!delimiter.equals(";")) {
      if (whole.endsWith(delimiter)) {
        statements.add(whole.substring(0, whole.length() - delimiter.length()));
        text.setLength(0);
      }
      return statements;
    }
    try {
      // A comment that the server executes is a statement too.
      List<Tokens> split =
          Tokens.of(whole.replace("/*!", "x/*") + "\n sentinel", syntax).statements();
      if (!split.isEmpty() && split.get(split.size() - 1).text().equals("sentinel")) {
        int from = 0;
        for (Tokens each : split.subList(0, split.size() - 1)) {
          int to = whole.indexOf(';', each.get(each.size() - 1).end());
          statements.add(whole.substring(from, to).strip());
          from = to + 1;
        }
        text.setLength(0);
      }
    } catch (SQLException unclosedQuote) {
      // It goes on in the next line.
    }
    return statements;
  }
}
