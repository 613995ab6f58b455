package dev.sherd;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.Rows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs the SQL examples of each page of the manual, in order, on a new cluster of SQLite files.
 *
 * <p>The result of each query must follow its block: as a table whose headings are in code font, or
 * as a {@code text} block of the rows alone. In either, {@code ...} stands for any text in a line.
 */
class ManualTest {
  private static final String OUTPUT = "\\R+(\\| `.*(?:\\R\\|.*)+|```text\\R(?s:.*?)\\R```)";

  /** A comment before a block holds statements that the block needs and a reader does not. */
  private static final Pattern EXAMPLE =
      Pattern.compile(
          "(?m)^(?: *```sql|<!-- sql)\\R(?<sql>(?s:.*?))^(?: *```|-->)(?<outputs>(?:"
              + OUTPUT
              + ")*)");

  @TestFactory
  Stream<DynamicTest> examplesGiveTheOutputThatIsShown() throws IOException {
    List<Path> pages = new ArrayList<>(List.of(Path.of("../README.md")));
    try (Stream<Path> docs = Files.list(Path.of("../docs"))) {
      docs.filter(file -> file.toString().endsWith(".md")).sorted().forEach(pages::add);
    }
    assertThat(examples(pages.get(0))).isNotEmpty();
    return pages.stream().map(page -> DynamicTest.dynamicTest(page.toString(), () -> run(page)));
  }

  private record Example(List<String> statements, List<String> outputs) {
    @Override
    public String toString() {
      return String.join(";", statements);
    }
  }

  private static List<Example> examples(Path page) throws IOException {
    return EXAMPLE.matcher(Files.readString(page)).results().map(ManualTest::example).toList();
  }

  private static Example example(MatchResult match) {
    return new Example(
        Stream.of(match.group(1).split("(?m);( *--.*)?$")).filter(sql -> !sql.isBlank()).toList(),
        Pattern.compile(OUTPUT)
            .matcher(match.group(2))
            .results()
            .map(each -> each.group(1))
            .toList());
  }

  private static void run(Path page) throws Exception {
    try (Cluster cluster = new Cluster(Backend.SQLITE).withSpares(1)) {
      Faults.checkEach(examples(page), example -> run(example, cluster));
      cluster.check();
    }
  }

  private static void run(Example example, Cluster cluster) throws SQLException {
    List<Rows> results = new ArrayList<>();
    try (Statement statement = cluster.sherd().connection().createStatement()) {
      for (String sql : example.statements()) {
        if (statement.execute(sql.contains("ADD SHARD") ? cluster.adding(4) : sql)) {
          results.add(Rows.of(statement.getResultSet()));
        }
      }
    }
    assertThat(example.outputs())
        .as(
            "outputs shown for:%n%s",
            results.stream().map(ManualTest::table).collect(joining("\n\n")))
        .hasSameSizeAs(results);
    for (int i = 0; i < results.size(); i++) {
      String shown = example.outputs().get(i);
      boolean isTable = shown.startsWith("|");
      assertShown(isTable ? table(results.get(i)) : text(results.get(i)), shown);
    }
  }

  private static void assertShown(String actual, String shown) {
    String pattern =
        Stream.of(withoutMarkup(shown).split("\\.\\.\\.", -1))
            .map(Pattern::quote)
            .collect(joining(".*"));
    assertThat(withoutMarkup(actual).matches(pattern))
        .withFailMessage("The page shows%n%s%nbut the result is%n%s", shown, actual)
        .isTrue();
  }

  private static String withoutMarkup(String markdown) {
    return markdown.replace("`", "").lines().collect(joining("\n"));
  }

  private static String text(Rows rows) {
    return "```text\n" + String.join("\n", rows.lines()) + "\n```";
  }

  private static String table(Rows rows) {
    List<String> lines = new ArrayList<>();
    lines.add(rows.labels().stream().collect(joining("` | `", "| `", "` |")));
    lines.add("|" + "---|".repeat(rows.labels().size()));
    for (List<Object> row : rows.values()) {
      lines.add(
          row.stream()
              .map(value -> value == null ? "NULL" : value.toString().replace('\n', ' '))
              .collect(joining(" | ", "| ", " |")));
    }
    return String.join("\n", lines);
  }
}
