package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Tables that are distributed by ranges of a key. */
class RangeTest {
  private static final String RANGES = "DISTRIBUTED BY RANGE(k) SPLIT AT (-5, 10, 20)";

  private static void create(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (k int NOT NULL, v int)", RANGES);
    twin.execute("INSERT INTO t" + Sql.values(-10, 29, i -> i + ", " + i % 4));
  }

  private static List<String> shards(Twin twin, String sql) throws SQLException {
    return twin.sherd().rows("EXPLAIN ROUTE " + sql).column("shard");
  }

  @OnEachBackend
  void rangesPlaceRowsAndPruneShards(Twin twin) throws SQLException {
    create(twin);
    assertThat(twin.cluster().storedRows("t")).containsExactly(5L, 15L, 10L, 10L);
    Map.of(
            "k < 10",
            "0 1",
            "k <= 10",
            "0 1 2",
            "k BETWEEN 10 AND 19",
            "2",
            "k > 18",
            "2 3",
            "k IN (-6, 25)",
            "0 3",
            "k = 20",
            "3")
        .forEach(
            (where, expected) ->
                assertDoesNotThrow(
                    () -> {
                      twin.query("SELECT * FROM t WHERE " + where);
                      assertThat(String.join(" ", shards(twin, "SELECT * FROM t WHERE " + where)))
                          .as(where)
                          .isEqualTo(expected);
                    }));
    twin.script("UPDATE t SET k = k + 7 WHERE v = 1\nDELETE FROM t WHERE k >= 20");
    assertThat(twin.sherd().ddl("t")).contains("SPLIT AT (-5, 10, 20)");
  }

  @OnEachBackend
  void onlyEqualRangesAreColocated(Twin twin) throws SQLException {
    create(twin);
    for (String layout :
        List.of(RANGES, "DISTRIBUTED BY RANGE(k) SPLIT AT (0)", "DISTRIBUTED BY HASH(k)")) {
      twin.create("CREATE TABLE u (k int)", layout);
      twin.execute("INSERT INTO u SELECT k FROM t UNION ALL SELECT NULL");
      String join = "SELECT t.k, u.k FROM t JOIN u ON t.k = u.k";
      twin.query(join);
      twin.ordered("SELECT k FROM u ORDER BY k LIMIT 3");
      twin.ordered("SELECT k FROM u ORDER BY k DESC LIMIT 3");
      assertThat(twin.sherd().lines("EXPLAIN DISTRIBUTED " + join).get(0))
          .startsWith(layout.equals(RANGES) ? "Scatter" : "Gather");
      twin.execute("DROP TABLE u");
    }
  }

  @OnEachBackend
  void aPageInKeyOrderStopsEarly(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      create(twin);
      AtomicInteger sent = new AtomicInteger();
      driver.set(
          (call, proceed) -> {
            sent.addAndGet(call.sql().matches("(?s).*[\"`]t__g1.*") ? 1 : 0);
            return proceed.call();
          });
      for (Map.Entry<String, Integer> page :
          Map.of("k LIMIT 5", 1, "k DESC LIMIT 11", 2, "k LIMIT 2 OFFSET 20", 3, "k LIMIT 99", 4)
              .entrySet()) {
        sent.set(0);
        twin.ordered("SELECT v FROM t ORDER BY " + page.getKey());
        assertThat(sent).as(page.getKey()).hasValue(page.getValue());
      }
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aPageDoesNotSeeLaterWritesOfItsConnection(Twin twin) throws Exception {
    create(twin);
    twin.same(
        connection -> {
          try (Statement statement = connection.createStatement();
              ResultSet rows = statement.executeQuery("SELECT k FROM t ORDER BY k LIMIT 30")) {
            new Client(twin.backend(), connection).execute("DELETE FROM t");
            return Rows.of(rows).lines();
          }
        });
  }

  @OnEachBackend
  void textsAndTimesKeepTheBackendsOrder(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE names (k varchar(9) NOT NULL)",
        "DISTRIBUTED BY RANGE(k) SPLIT AT ('G', 'm', 'mb')");
    twin.execute(
        "INSERT INTO names VALUES ('a'), ('Z'), ('g1'), ('G'), ('m'), ('M2'), ('ma'), ('mb1'), ('é'), (''), ('m\t'), ('l_')");
    twin.create(
        "CREATE TABLE days (k date NOT NULL)",
        "DISTRIBUTED BY RANGE(k) SPLIT AT (DATE '2026-01-01', '2026-02-01')");
    twin.execute(
        "INSERT INTO days VALUES ('2025-12-31'), ('2026-01-01'), ('2026-01-31'), ('2026-02-01')");
    twin.orderedQueries(
        """
        SELECT k FROM names ORDER BY k LIMIT 20
        SELECT k FROM names WHERE k < 'm' ORDER BY k DESC LIMIT 20
        SELECT k FROM names WHERE k >= 'M' AND k <= 'ma' ORDER BY k
        SELECT k FROM names WHERE k LIKE 'm%' ORDER BY k
        SELECT k FROM names WHERE k LIKE 'G_' ORDER BY k
        SELECT k FROM names WHERE k = 'g' ORDER BY k
        SELECT k FROM days WHERE k < '2026-01-01' ORDER BY k
        SELECT k FROM days WHERE k > '2026-01-31 12:00:00' ORDER BY k
        """);
    assertThat(shards(twin, "SELECT * FROM days WHERE k >= '2026-01-01' AND k < '2026-02-01'"))
        .containsExactly("1");
  }

  @OnEachBackend
  void aKeyThatRisesDrawsAWarning(Cluster cluster) throws SQLException {
    String ranges = " DISTRIBUTED BY RANGE(k) SPLIT AT (%s)";
    Client client = cluster.sherd();
    assertThat(
            client.warnings(
                "CREATE TABLE a (k bigint GENERATED BY DEFAULT AS IDENTITY)" + ranges.formatted(9)))
        .anyMatch(text -> text.contains("hot spot"));
    assertThat(client.warnings("CREATE TABLE b (k date)" + ranges.formatted("'2026-01-01'")))
        .anyMatch(text -> text.contains("hot spot"));
    assertThat(
            client.warnings(
                "CREATE TABLE c (k bigint GENERATED BY DEFAULT AS IDENTITY (BIT_REVERSED_POSITIVE))"
                    + ranges.formatted(9)))
        .isEmpty();
    String uuid = cluster.backend() == Backend.MYSQL ? "varchar(36)" : "uuid";
    assertThat(
            client.warnings(
                "CREATE TABLE d (k "
                    + uuid
                    + ")"
                    + ranges.formatted("'80000000-0000-4000-8000-000000000000'")))
        .isEmpty();
  }

  @OnEachBackend
  void badSplitsAreRejected(Cluster cluster) throws SQLException {
    for (String splits : List.of("(2, 1)", "(1, 1)", "(1, 2, 3, 4)")) {
      cluster.refusesWith(
          "42P16", "CREATE TABLE t (k int) DISTRIBUTED BY RANGE(k) SPLIT AT " + splits, "SPLIT AT");
    }
    if (cluster.backend().isPostgres()) {
      cluster.refusesWith(
          "0A000", "CREATE TABLE t (k char(3)) DISTRIBUTED BY RANGE(k) SPLIT AT ('m')", "order");
    }
  }
}
