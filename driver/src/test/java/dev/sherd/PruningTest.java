package dev.sherd;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Route;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Predicates narrow the route where that is safe, and never change the answer. */
class PruningTest {
  private static final String ORDERS = "SELECT * FROM orders WHERE ";

  private static void assertShards(Shop shop, List<Integer> keys, String script)
      throws SQLException {
    Set<Integer> expected = new TreeSet<>();
    for (int key : keys) {
      expected.add(shop.cluster().shardOf(key));
    }
    Faults.checkEach(
        Sql.lines(shop.backend(), script),
        sql -> {
          shop.query(sql);
          assertThat(shop.sherd().route(sql).shards()).as(sql).isEqualTo(expected);
        });
  }

  /** Asserts the days of March, among the six that hold rows, that a predicate visits. */
  private static void assertDays(Shop shop, String days, String where, Object... parameters)
      throws SQLException {
    shop.query(ORDERS + where, parameters);
    assertThat(
            shop.sherd().route(ORDERS + where, parameters).partitions().stream()
                .filter(day -> day.startsWith("2026030"))
                .map(day -> day.substring(7))
                .collect(joining()))
        .as(where)
        .matches(days);
  }

  @OnEachBackend
  void anEqualKeyVisitsOneShard(Shop shop) throws SQLException {
    assertShards(
        shop,
        List.of(7),
        """
        SELECT * FROM customer WHERE id = 7
        SELECT * FROM customer WHERE 7 = id
        SELECT * FROM customer c WHERE (c.id) = (7) AND tier > 0
        SELECT * FROM customer WHERE id IN (7)
        SELECT * FROM customer WHERE NOT (id <> 7)
        SELECT * FROM customer WHERE NOT (id <> 7 OR tier = 1)
        SELECT * FROM customer WHERE id IN (1, 2, 3, 7) AND id IN (7, 8, 9)
        SELECT * FROM customer WHERE (id = 7 AND tier = 1) OR (id = 7 AND city = 'Oslo')
        SELECT status, SUM(amount) FROM orders WHERE customer_id = 7 GROUP BY status
        """);
    assertThat(shop.sherd().route("SELECT * FROM customer WHERE id = ?", 7).shards())
        .containsExactly(shop.cluster().shardOf(7));
  }

  @OnEachBackend
  void severalKeysVisitTheirShards(Shop shop) throws SQLException {
    assertShards(
        shop,
        List.of(1, 2),
        """
        SELECT * FROM customer WHERE id IN (1, 2)
        SELECT * FROM customer WHERE id IN (1, NULL, 2, 2)
        SELECT * FROM customer WHERE id = 1 OR 2 = id
        SELECT * FROM customer WHERE NOT (id NOT IN (1, 2))
        """);
  }

  @OnEachBackend
  void joinEqualitiesCarryTheKey(Shop shop) throws SQLException {
    assertShards(
        shop,
        List.of(7),
        """
        SELECT * FROM customer c JOIN orders o ON o.customer_id = c.id WHERE c.id = 7
        SELECT * FROM customer c JOIN orders o ON o.customer_id = c.id AND o.customer_id = 7
        SELECT * FROM customer c, orders o WHERE c.id = o.customer_id AND o.customer_id = 7
        SELECT * FROM customer c LEFT JOIN orders o ON o.customer_id = c.id WHERE c.id = 7
        SELECT * FROM orders o JOIN product p ON p.id = o.product_id WHERE o.customer_id = 7
        """);
  }

  @OnEachBackend
  void anythingElseVisitsEveryShard(Shop shop) throws SQLException {
    assertShards(
        shop,
        IntStream.range(1, 25).boxed().toList(),
        """
        SELECT * FROM customer WHERE id <> 7
        SELECT * FROM customer WHERE id > 7
        SELECT * FROM customer WHERE id + 0 = 7
        SELECT * FROM customer WHERE id = tier
        SELECT * FROM customer WHERE id = 7 OR tier = 1
        SELECT * FROM customer WHERE (id = 7) IS NOT TRUE
        SELECT * FROM customer WHERE (id = 7) = (tier = 9)
        SELECT * FROM customer WHERE CASE WHEN id = 7 THEN 0 ELSE 1 END = 1
        SELECT * FROM customer WHERE id = 7 AND name LIKE 'x' ESCAPE '!' OR tier = 2
        SELECT * FROM customer WHERE tier BETWEEN 1 AND 2 AND id = 7 OR tier = 3
        SELECT * FROM customer c LEFT JOIN orders o ON o.customer_id = c.id AND c.id = 7
        [mariadb mysql] SELECT * FROM customer WHERE id = 7 AND tier = 1 || tier = 2
        """);
  }

  @OnEachBackend
  void datePredicatesVisitTheirPartitions(Shop shop) throws SQLException {
    String[][] cases = {
      {"3", "created_at = '2026-03-03 12:00:00'"},
      {"3", "'2026-03-03 12:00:00' = created_at"},
      {"25", "created_at IN ('2026-03-02 12:00:00', '2026-03-05 09:30:00')"},
      {"456", "created_at >= '2026-03-04 00:00:00'"},
      {"456", "'2026-03-04 09:30:00' < created_at"},
      {"123", "created_at <= '2026-03-03 00:00:00'"},
      {"234", "created_at BETWEEN '2026-03-02 12:00:00' AND '2026-03-04 12:00:00'"},
      {"1256", "created_at NOT BETWEEN '2026-03-02 12:00:00' AND '2026-03-05 12:00:00'"},
      {"16", "created_at < '2026-03-01 12:00:00' OR created_at > '2026-03-06 12:00:00'"},
      {"56", "NOT (created_at < '2026-03-05 12:00:00')"},
      {"3", "created_at >= '2026-03-03' AND created_at < '2026-03-04'"},
      {"123456", "created_at <> '2026-03-03 12:00:00'"},
      {"123456", "created_at = '2026-03-03 12:00:00' OR qty = 1"},
      // SQLite's date() applies a text's UTC offset, so it may look a day to either side.
      {"2?34?", "date(created_at) = '2026-03-03'"},
      {"4?56", "date(created_at) >= '2026-03-05'"}
    };
    assertAll(Stream.of(cases).map(c -> () -> assertDays(shop, c[0], c[1])));
    Backend backend = shop.backend();
    assertDays(
        shop,
        "23",
        "created_at BETWEEN ? AND ?",
        backend.time("2026-03-02 01:00:00"),
        backend.time("2026-03-03 01:00:00"));
    assertDays(shop, "6", "? <= created_at", backend.time("2026-03-06 01:00:00"));
  }

  @OnEachBackend
  void writesArePrunedToo(Shop shop) throws SQLException {
    String where = " WHERE customer_id = 7 AND created_at = '2026-03-03 12:00:00'";
    for (String sql :
        List.of(
            "UPDATE orders SET qty = 0" + where,
            "DELETE FROM orders" + where,
            "INSERT INTO orders (id, customer_id, created_at) VALUES (999, 7, '2026-03-03"
                + " 12:00:00')")) {
      Route route = shop.sherd().route(sql);
      assertThat(route.shards()).as(sql).containsExactly(shop.cluster().shardOf(7));
      assertThat(route.tables()).as(sql).containsExactly("orders__g1__p20260303");
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void anyOfAnArrayRoutesLikeIn(Shop shop) throws SQLException {
    Object keys = new long[] {7};
    shop.query("SELECT * FROM customer WHERE id = ANY(?)", keys);
    assertThat(shop.sherd().route("SELECT * FROM customer WHERE id = ANY(?)", keys).shards())
        .hasSize(1);
  }
}
