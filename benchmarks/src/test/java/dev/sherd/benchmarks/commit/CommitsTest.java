package dev.sherd.benchmarks.commit;

import static dev.sherd.benchmarks.Reports.assertRatio;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.benchmarks.Turns;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;

class CommitsTest {
  @OnEachBackend(only = Backend.SQLITE)
  void eachContenderWritesBothShards(Cluster cluster) throws Exception {
    String report = Commits.run(cluster.withShards(2).url(), 2, 1);
    assertRatio(report, "Sherd, shard 0 first", "two plain commits", 1);
    assertRatio(report, "Sherd, shard 1 first", "two plain commits", 1);
    long transactions = 2 * (Turns.WARM_UP_RUNS + 1);
    for (int shard = 0; shard < 2; shard++) {
      String sharded = cluster.physicalTables(shard, "sharded").get(0);
      assertThat(cluster.shard(shard).number("SELECT sum(balance) FROM plain"))
          .isEqualTo(transactions);
      assertThat(cluster.shard(shard).number("SELECT sum(balance) FROM " + sharded))
          .isEqualTo(2 * transactions);
    }
  }
}
