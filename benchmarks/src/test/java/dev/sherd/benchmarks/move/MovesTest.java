package dev.sherd.benchmarks.move;

import static dev.sherd.benchmarks.Reports.figuresBefore;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;

class MovesTest {
  @OnEachBackend(only = Backend.SQLITE)
  void theReportCountsTheRowsThatMoved(Cluster cluster) throws Exception {
    String report = Moves.run(cluster.withSpares(1).databases().sherdUrl("{0..4}"), 3000);
    assertThat(cluster.sherd().count("accounts")).isEqualTo(3000);
    assertThat(cluster.storedRows("accounts")).hasSize(5).allMatch(rows -> rows > 0);
    assertThat(figuresBefore("DISTRIBUTED BY HASH", report)[0]).isEqualTo(3000);
    assertThat((long) figuresBefore("REBALANCE", report)[0])
        .isEqualTo(cluster.storedRows("accounts").get(4));
  }
}
