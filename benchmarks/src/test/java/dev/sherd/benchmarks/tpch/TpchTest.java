package dev.sherd.benchmarks.tpch;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.benchmarks.RawShards;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Databases;
import dev.sherd.testing.OnEachBackend;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class TpchTest {
  private static final double SCALE = 0.01;
  private static final int SHARDS = 4;
  private static final int TIMEOUT_SECONDS = 120;

  @OnEachBackend(only = {SQLITE, POSTGRESQL})
  void everyQueryEqualsOneDatabaseInEveryLayout(Backend backend) throws Exception {
    List<String> faults = new ArrayList<>();
    try (Databases one = backend.createDatabases(1);
        Connection plain = DriverManager.getConnection(one.url(0))) {
      Loader loader = new Loader(Dialect.of(plain), SCALE);
      loader.load(plain);
      List<String> queries = Queries.of(loader.dialect(), SCALE);
      assertThat(queries).hasSize(22);
      List<Result> expected = new ArrayList<>();
      for (String sql : queries) {
        expected.add(Result.of(plain, sql, TIMEOUT_SECONDS));
      }
      assertThat(expected).allSatisfy(result -> assertThat(result.rows()).isNotEmpty());

      for (Layout layout : Layout.values()) {
        try (Databases shards = backend.createDatabases(SHARDS);
            Connection sherd =
                DriverManager.getConnection(shards.sherdUrl("{0.." + (SHARDS - 1) + "}"))) {
          loader.load(sherd, layout);
          if (backend == POSTGRESQL && layout == Layout.BROADCAST) {
            try (RawShards raw = new RawShards(shards.sherdUrl("{0.." + (SHARDS - 1) + "}"))) {
              for (int number : HandQueries.NUMBERS) {
                new HandQueries(raw)
                    .run(number, queries.get(number - 1))
                    .differenceFrom(expected.get(number - 1))
                    .ifPresent(
                        difference -> faults.add("By hand, query " + number + ": " + difference));
              }
            }
          }
          for (int i = 0; i < queries.size(); i++) {
            String name = layout + ", query " + (i + 1) + ": ";
            try {
              Result.of(sherd, queries.get(i), TIMEOUT_SECONDS)
                  .differenceFrom(expected.get(i))
                  .ifPresent(difference -> faults.add(name + difference));
            } catch (SQLException e) {
              faults.add(name + e);
            }
          }
        }
      }
    }
    assertThat(faults).isEmpty();
  }

  @Test
  void onlyTheLastDigitsOfAFloatMayDiffer() throws SQLException {
    try (Connection plain = DriverManager.getConnection("jdbc:sqlite::memory:")) {
      Result expected = Result.of(plain, "SELECT 0.3 AS x", 0);
      assertThat(Result.of(plain, "SELECT 0.1 + 0.2 AS x", 0).differenceFrom(expected)).isEmpty();
      for (String other : List.of("0.30001 AS x", "'0.3' AS x", "0.3 AS y", "0.3 AS x WHERE 0")) {
        assertThat(Result.of(plain, "SELECT " + other, 0).differenceFrom(expected)).isPresent();
      }
    }
  }
}
