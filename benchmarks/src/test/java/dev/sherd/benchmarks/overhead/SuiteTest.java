package dev.sherd.benchmarks.overhead;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Databases;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openjdk.jmh.runner.options.CommandLineOptions;

class SuiteTest {
  @TempDir Path out;

  private String run(String only, String server) throws Exception {
    return new Suite(
            new CommandLineOptions("-f", "0", "-wi", "0", "-i", "1", "-r", "1ms"), only, 2000)
        .run(server, out);
  }

  @Test
  void everyScenarioGivesRightAnswers() throws Exception {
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
  }

  @Test
  void shardingSphereRunsOnPostgres() throws Exception {
    try (Databases server = Backend.POSTGRESQL.createDatabases(1)) {
      assertThat(run("TOP_TEN", server.url(0)))
          .containsPattern("\\| PostgreSQL \\|.* \\| [0-9.]+ \\| [0-9,]+ KB \\|");
      assertThat(out.resolve("overhead.svg")).content().contains("ShardingSphere, PostgreSQL");
    }
  }
}
