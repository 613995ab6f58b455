package dev.sherd.testing;

import static java.util.stream.Collectors.joining;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A statement with its parameters. With none, it is sent as a plain Statement. */
public record Sql(String text, List<Object> parameters) {
  private static final Pattern ONLY_ON = Pattern.compile("\\[([a-z ]+)] (.*)");

  public static Sql of(String text, Object... parameters) {
    return new Sql(text, Arrays.asList(parameters));
  }

  /**
   * Splits a script into its lines. One that starts like {@code [sqlite mariadb]} is for those
   * only.
   */
  public static List<String> lines(Backend backend, String script) {
    List<String> statements = new ArrayList<>();
    for (String line : script.lines().map(String::strip).filter(line -> !line.isEmpty()).toList()) {
      Matcher tagged = ONLY_ON.matcher(line);
      if (!tagged.matches()) {
        statements.add(line);
      } else if (Stream.of(tagged.group(1).split(" "))
          .map(Backend::named)
          .anyMatch(backend::equals)) {
        statements.add(tagged.group(2));
      }
    }
    return statements;
  }

  /** A VALUES list with a row for each number from {@code first} to {@code last}. */
  public static String values(int first, int last, IntFunction<String> row) {
    return IntStream.rangeClosed(first, last)
        .mapToObj(row)
        .collect(joining("), (", " VALUES (", ")"));
  }

  void bind(PreparedStatement statement) throws SQLException {
    for (int i = 0; i < parameters.size(); i++) {
      statement.setObject(i + 1, parameters.get(i));
    }
  }

  @Override
  public String toString() {
    String shown = text.length() > 2000 ? text.substring(0, 2000) + "..." : text;
    return parameters.isEmpty() ? shown : shown + " with " + parameters;
  }
}
