package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Runs the SQL examples of each page of the manual, in order, on a new cluster of SQLite files. */
class ManualTest {
  /** A comment before a block holds statements that the block needs and a reader does not. */
  private static final Pattern EXAMPLE =
      Pattern.compile("(?ms)^ *```sql\\R(.*?)^ *```|^<!-- sql\\R(.*?)^-->");

  @TestFactory
  Stream<DynamicTest> examplesRun() throws IOException {
    List<Path> pages = new ArrayList<>(List.of(Path.of("../README.md")));
    try (Stream<Path> docs = Files.list(Path.of("../docs"))) {
      docs.filter(file -> file.toString().endsWith(".md")).sorted().forEach(pages::add);
    }
    assertThat(statements(pages.get(0))).isNotEmpty();
    return pages.stream().map(page -> DynamicTest.dynamicTest(page.toString(), () -> run(page)));
  }

  private static List<String> statements(Path page) throws IOException {
    return EXAMPLE
        .matcher(Files.readString(page))
        .results()
        .map(example -> example.group(example.group(1) == null ? 2 : 1))
        .flatMap(block -> Stream.of(block.split("(?m);( *--.*)?$")))
        .filter(sql -> !sql.isBlank())
        .toList();
  }

  private static void run(Path page) throws Exception {
    try (Cluster cluster = new Cluster(Backend.SQLITE).withSpares(1)) {
      Faults.checkEach(
          statements(page),
          sql -> cluster.sherd().execute(sql.contains("ADD SHARD") ? cluster.adding(4) : sql));
      cluster.check();
    }
  }
}
