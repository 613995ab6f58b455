package dev.sherd.benchmarks.lookup;

import static dev.sherd.benchmarks.Reports.assertRatio;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;

class LookupsTest {
  @OnEachBackend(only = Backend.SQLITE)
  void eachLookUpTakesTheRouteThatItIsNamedFor(Cluster cluster) throws Exception {
    String report = Lookups.run(cluster.withShards(3).url(), 50, 5, 1);
    assertRatio(report, "by global index", "by key", 0.1);
    assertRatio(report, "by local indexes", "by key", 0.1);
    Client sherd = cluster.sherd();
    assertThat(sherd.count("users")).isEqualTo(50);
    String query = "SELECT id FROM users WHERE ";
    assertThat(sherd.route(query + "id = 7").shards()).hasSize(1);
    assertThat(sherd.route(query + "email = 'user7@example.org'").tables())
        .anyMatch(table -> table.startsWith("sherd_index_"));
    assertThat(sherd.route(query + "phone = 'user7@example.org'").shards()).hasSize(3);
  }
}
