package dev.sherd.benchmarks.opening;

import static dev.sherd.benchmarks.Reports.figuresBefore;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import java.util.List;

class OpeningTest {
  @OnEachBackend(only = Backend.SQLITE)
  void everyShardHasEveryDayAndEachQueryIsTimed(Cluster cluster) throws Exception {
    String report = Opening.run(cluster.withShards(2).url(), 3, 1);
    for (String query :
        List.of("one customer, one day", "one customer, every day", "every customer, one day")) {
      assertThat(figuresBefore(query, report))
          .as("connected, answered, slowest")
          .hasSize(3)
          .isSorted()
          .doesNotContain(0);
    }
    assertThat(cluster.sherd().count("logins")).isEqualTo(3 * 128);
    for (int shard = 0; shard < 2; shard++) {
      assertThat(cluster.physicalTables(shard, "logins"))
          .filteredOn(table -> table.contains("__p2025"))
          .hasSize(3);
    }
  }
}
