package dev.sherd.benchmarks.overhead;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.sherd.benchmarks.Turns;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Databases;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.openjdk.jmh.runner.options.CommandLineOptions;

class SuiteTest {
  private static final String TIME = "[1-9][\\d.]* (ns|µs|ms) \\| ";
  private static final String RATIO = "\\d+\\.\\d\\d( \\*\\*miss\\*\\*)? \\| ";

  @TempDir Path out;

  private String run(String only, String server) throws Exception {
    return new Suite(
            new CommandLineOptions("-f", "0", "-wi", "0", "-i", "1", "-r", "1ms"), only, 2000)
        .run(server, out);
  }

  @Test
  void everyScenarioGivesRightAnswersAndItsFigures() throws Exception {
    String report = run("", "");
    for (Scenario scenario : Scenario.values()) {
      assertThat(report).containsOnlyOnce("| " + scenario.title + " |");
    }
    assertThat(report)
        .contains(
            "Routing, shards and partitions: 1024, 4096",
            "Key, uuid, threads: 4",
            "MB after 2000",
            "the raw driver on threads");
    for (Scenario scenario : Scenario.values()) {
      assertThat(report)
          .containsPattern(
              Pattern.quote("| " + scenario.title + " | ")
                  + (scenario.onlyPlans() ? TIME : "SQLite \\| " + TIME + RATIO));
    }
    assertThat(out.resolve("overhead.md")).content(UTF_8).isEqualTo(report);
  }

  @ParameterizedTest
  @EnumSource(names = {"REUSED", "PREPARED", "LITERALS", "BY_DAY", "TOP_TEN", "GROUP_BY"})
  void aWrongAnswerEndsTheRun(Scenario scenario) throws Exception {
    try (Databases files = Backend.SQLITE.createDatabases(1)) {
      Site site = new Site("jdbc:" + files.template(), 1000);
      Data.load(site);
      try (Client client = scenario.connect(site, Contender.SHERD)) {
        Turns.Work work = scenario.prepare(client);
        work.run();
        for (String sql :
            scenario == Scenario.BY_DAY
                ? List.of("UPDATE visit SET pages = 0")
                : List.of("UPDATE account SET balance = -1", "DELETE FROM sale WHERE id = 7")) {
          client.execute(sql);
        }
        assertThatIllegalStateException().isThrownBy(work::run).withMessage("A wrong result");
      }
    }
  }

  @Test
  void shardingSphereRunsOnPostgres() throws Exception {
    try (Databases server = Backend.POSTGRESQL.createDatabases(1)) {
      assertThat(run("TOP_TEN", server.adminUrl(0)))
          .containsPattern("\\| PostgreSQL \\|.* \\| [0-9.]+ \\| [0-9,]+ KB \\|");
      assertThat(out.resolve("overhead.svg")).content().contains("ShardingSphere, PostgreSQL");
    }
  }
}
