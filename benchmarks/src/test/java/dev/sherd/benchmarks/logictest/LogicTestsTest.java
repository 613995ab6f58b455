package dev.sherd.benchmarks.logictest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.benchmarks.logictest.Judge.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogicTestsTest {
  private static final String ROWS = "(1, 10), (1, 20), (1, 30), (2, 40)";
  private static final String REVERSED = "(2, 40), (1, 30), (1, 20), (1, 10)";
  private static final String CORRUPT = "(1, 11), (1, 20), (1, 30), (2, 40)";

  @TempDir Path folder;

  @Test
  void theWholeFormatRunsOnACluster() throws Exception {
    assertThat(LogicTests.run(Path.of(getClass().getResource("format.test").toURI())))
        .hasSize(10)
        .allSatisfy(
            outcome -> assertThat(outcome.verdict()).as("%s", outcome).isSameAs(Verdict.RIGHT));
  }

  @Test
  void aWrongAnswerIsCaughtAndListed() throws Exception {
    List<Outcome> outcomes =
        judge(
            CORRUPT,
            """
            query I|SELECT sum(v) FROM t|----|100|
            query I rowsort|SELECT v FROM t|----|4 values hashing to 0123|
            query I rowsort|SELECT v FROM t GROUP BY k|----|10|40|
            query I|SELECT min(v) FROM t|
            statement error|SELECT abs(-9223372036854775798 - min(v)) FROM t WHERE v < 11
            """);
    assertThat(outcomes).extracting(Outcome::verdict).hasSize(5).containsOnly(Verdict.WRONG);
    Report report = new Report(1);
    report.add("some.test", outcomes);
    assertThat(report.count(Verdict.WRONG)).isEqualTo(5);
    assertThat(report.summary()).contains("some.test:1: wrong", "got [[101]], plain [[100]]");
  }

  @Test
  void whatSqlLeavesOpenHasColumnsOfItsOwn() throws Exception {
    assertThat(
            judge(
                REVERSED,
                """
                query I|SELECT v FROM t|----|10|20|30|40|
                query II|SELECT k, v FROM t ORDER BY 1|----|1|10|1|20|1|30|2|40|
                query I rowsort|SELECT v FROM t GROUP BY k|----|10|40
                """))
        .extracting(Outcome::verdict)
        .containsExactly(Verdict.OPEN_ORDER, Verdict.OPEN_ORDER, Verdict.OPEN_CHOICE);
  }

  @Test
  void anOrderThatTheQueryFixesIsNotOpen() {
    Answer rising = new Answer(List.of(List.of("1"), List.of("2")));
    Answer falling = new Answer(List.of(List.of("2"), List.of("1")));
    assertThat(OpenOrder.explains("SELECT v FROM t ORDER BY 1", falling, rising)).isFalse();
    assertThat(OpenOrder.explains("SELECT v FROM t ORDER BY (v)", falling, rising)).isFalse();
  }

  @Test
  void whatPlainSqliteAlsoMissesHasAColumnOfItsOwn() throws Exception {
    assertThat(
            judge(
                ROWS,
                """
                query I|SELECT sum(v) FROM t|----|99|
                query I|SELECT missing FROM t|----|1|
                query I nosort same|SELECT 1|
                query I nosort same|SELECT 2
                """))
        .extracting(Outcome::verdict)
        .containsExactly(Verdict.PLAIN_TOO, Verdict.PLAIN_TOO, Verdict.RIGHT, Verdict.PLAIN_TOO);
  }

  @Test
  void aFailedStatementIsCountedApartFromWhatFollows() throws Exception {
    assertThat(
            judge(
                CORRUPT,
                """
                statement ok|CREATE UNIQUE INDEX u ON t (v)|
                statement ok|INSERT INTO t VALUES (3, 11)|
                query I|SELECT count(*) FROM t|----|5
                """))
        .extracting(Outcome::verdict)
        .containsExactly(Verdict.RIGHT, Verdict.ERROR, Verdict.KNOCK_ON);
  }

  @Test
  void aRefusalIsCounted() throws Exception {
    String script =
        """
        statement ok|CREATE TABLE t (k int)|
        statement ok|CREATE TEMP VIEW v AS SELECT * FROM t
        """;
    assertThat(LogicTests.run(file(script)))
        .extracting(Outcome::verdict)
        .containsExactly(Verdict.RIGHT, Verdict.REFUSED);
  }

  @Test
  void aMalformedRecordIsNamed() {
    assertThatThrownBy(() -> Script.read(file("\nquery X|SELECT 1")))
        .hasMessageContaining("some.test:2");
  }

  /** A database with the given rows takes Sherd's place, so that it can be made to differ. */
  private List<Outcome> judge(String rows, String script) throws Exception {
    try (Connection tested = database(rows);
        Connection plain = database(ROWS)) {
      Judge judge = new Judge(tested, plain);
      List<Outcome> outcomes = new ArrayList<>();
      for (Step step : Script.read(file(script))) {
        outcomes.add(judge.run(step));
      }
      return outcomes;
    }
  }

  private static Connection database(String rows) throws Exception {
    Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:");
    try (Statement statement = connection.createStatement()) {
      statement.execute("CREATE TABLE t (k int, v int)");
      statement.execute("INSERT INTO t VALUES " + rows);
    }
    return connection;
  }

  /** A bar stands for a line break. */
  private Path file(String script) throws Exception {
    return Files.writeString(folder.resolve("some.test"), script.replace('|', '\n'));
  }
}
