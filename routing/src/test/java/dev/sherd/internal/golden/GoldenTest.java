package dev.sherd.internal.golden;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Compares plans, schema changes and refusals with the text in the {@link GoldenFile}s. {@code
 * -Dgolden.update=true} first writes the actual output into those files; read the diff before you
 * commit it.
 */
class GoldenTest {
  @TestFactory
  List<DynamicNode> aStatementKeepsItsPlan() throws IOException, SQLException {
    return cases("plans", false);
  }

  @TestFactory
  List<DynamicNode> aSchemaChangeKeepsItsStepsAndEntries() throws IOException, SQLException {
    return cases("ddl", false);
  }

  @TestFactory
  List<DynamicNode> aRefusalKeepsItsStateAndMessage() throws IOException, SQLException {
    return cases("refusals", true);
  }

  private static List<DynamicNode> cases(String directory, boolean refused)
      throws IOException, SQLException {
    List<Path> paths;
    try (Stream<Path> listed = Files.list(GoldenFile.ROOT.resolve(directory))) {
      paths = listed.sorted().toList();
    }
    List<DynamicNode> files = new ArrayList<>();
    for (Path path : paths) {
      if (Boolean.getBoolean("golden.update")) {
        GoldenFile.read(path).update();
      }
      GoldenFile file = GoldenFile.read(path);
      files.add(
          DynamicContainer.dynamicContainer(
              path.getFileName().toString(),
              file.cases().stream()
                  .map(
                      each ->
                          DynamicTest.dynamicTest(
                              each.statement(), () -> check(file, each, refused)))));
    }
    return files;
  }

  private static void check(GoldenFile file, GoldenFile.Case each, boolean refused)
      throws IOException, SQLException {
    String where = file.path().getFileName() + ": " + each.statement();
    List<String> actual = file.actual(each);
    assertThat(String.join("\n", actual)).as(where).isEqualTo(String.join("\n", each.expected()));
    // An update of the files must not turn a plan into an error, or a refusal into a plan,
    // unnoticed.
    assertThat(actual)
        .as(where)
        .isNotEmpty()
        .filteredOn(line -> !line.startsWith("  ["))
        .allMatch(line -> line.strip().startsWith("Error ") == refused);
  }
}
