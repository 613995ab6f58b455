package dev.sherd.benchmarks.bulk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.benchmarks.RawShards;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Databases;
import dev.sherd.testing.OnEachBackend;
import java.sql.Connection;
import java.sql.DriverManager;

class LargeStatementsTest {
  @OnEachBackend(only = {Backend.SQLITE, Backend.POSTGRESQL})
  void checksAndReportsEachScenario(Cluster cluster) throws Exception {
    int rows = cluster.backend().isPostgres() ? 200 : 2800;
    try (Databases one = cluster.backend().createDatabases(1);
        Connection plain = DriverManager.getConnection(one.url(0));
        RawShards shards = new RawShards(cluster.url())) {
      assertThat(
              new LargeStatements(cluster.sherd().connection(), plain, shards, 1).run(rows).lines())
          .hasSize(cluster.backend().isPostgres() ? 4 : 5)
          .allMatch(line -> line.matches("( +[0-9.]+ ms){2} +[0-9.]+  [A-Z].*"))
          .filteredOn(line -> line.matches(".*, by hand [0-9.]+"))
          .hasSize(cluster.backend().isPostgres() ? 2 : 1);
    }
  }
}
