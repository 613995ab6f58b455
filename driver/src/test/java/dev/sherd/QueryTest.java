package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/** Queries across shards give one database's answer. */
class QueryTest {
  @OnEachBackend
  void aQueryOnOneShardMayUseAnything(Shop shop) {
    shop.orderedQueries(
        """
        SELECT 1 + 1, 'a' AS b
        SELECT id, RANK() OVER (ORDER BY amount) FROM orders WHERE customer_id = 7 ORDER BY id
        SELECT orders.id, orders.qty + 1 FROM orders WHERE orders.customer_id = 7 ORDER BY 1
        SELECT COUNT(*), MAX(created_at) FROM orders WHERE customer_id = 22
        SELECT name, (SELECT COUNT(*) FROM orders o WHERE o.customer_id = c.id) FROM customer c WHERE id = 7
        SELECT * FROM product p CROSS JOIN region r ORDER BY p.id, r.id
        select ID, Name from customer where ID = 7;
        SELECT /* ? */ id FROM customer WHERE id = 7 -- or tier = 1
        [postgresql mariadb mysql] SELECT id FROM customer WHERE id = 7 FOR UPDATE
        [postgresql] SELECT "id" FROM public."customer" WHERE id = '7'::bigint
        [sqlite] SELECT [id] FROM main."customer" WHERE `id` == 7 AND name GLOB 'n*'
        [mariadb mysql] SELECT `id` FROM `customer` WHERE id <=> 7 LOCK IN SHARE MODE
        """);
  }

  @OnEachBackend
  void orderAndPagingHoldAcrossShards(Shop shop) throws SQLException {
    shop.orderedQueries(
        """
        SELECT * FROM orders ORDER BY id
        SELECT id FROM orders ORDER BY created_at DESC, amount
        SELECT id, qty FROM orders ORDER BY qty, id DESC
        SELECT id, qty FROM orders ORDER BY 2 DESC, 1 LIMIT 15
        SELECT id AS tier, tier AS id FROM customer ORDER BY id, tier
        SELECT name FROM customer ORDER BY city, balance * -1, id LIMIT 7 OFFSET 5
        SELECT id FROM orders ORDER BY id LIMIT 0
        SELECT id + 1 FROM orders ORDER BY id LIMIT 0 OFFSET 2
        SELECT id + 1 FROM orders ORDER BY id LIMIT 5 OFFSET 120
        SELECT id FROM orders ORDER BY id LIMIT 5 OFFSET 500
        SELECT id FROM orders ORDER BY id LIMIT 9223372036854775807 OFFSET 115
        SELECT id FROM orders ORDER BY CASE WHEN status = 'new' THEN 0 ELSE 1 END, id LIMIT 40
        SELECT DISTINCT status, qty FROM orders ORDER BY qty DESC, status LIMIT 9 OFFSET 2
        [sqlite postgresql] SELECT id FROM orders ORDER BY qty NULLS LAST, status DESC NULLS FIRST, id
        [sqlite mariadb mysql] SELECT id FROM orders ORDER BY id LIMIT 10, 3
        [sqlite] SELECT id FROM orders ORDER BY id LIMIT -1 OFFSET 110
        [postgresql mariadb] SELECT qty FROM orders WHERE qty > 0 ORDER BY qty FETCH FIRST 2 ROWS WITH TIES
        """);
    assertThat(shop.sherd().lines("SELECT id FROM orders LIMIT 50 OFFSET 100"))
        .hasSize(20)
        .doesNotHaveDuplicates();
  }

  @OnEachBackend
  void aggregatesAreCombined(Shop shop) {
    shop.queries(
        """
        SELECT COUNT(*), COUNT(qty), SUM(qty), MIN(qty), MAX(qty), AVG(qty) FROM orders
        SELECT SUM(amount), MIN(amount), AVG(amount), MIN(created_at), MAX(status) FROM orders
        SELECT COUNT(*), SUM(qty), MIN(note), AVG(amount) FROM orders WHERE qty > 99
        SELECT COUNT(DISTINCT qty), SUM(DISTINCT qty), AVG(DISTINCT qty), COUNT(DISTINCT status), COUNT(*) FROM orders
        SELECT COUNT(DISTINCT customer_id), COUNT(DISTINCT created_at) FROM orders
        SELECT MAX(qty) - MIN(qty), ROUND(AVG(amount), 1), COALESCE(SUM(qty), 0) * 2 FROM orders
        SELECT status, COUNT(*) FROM orders GROUP BY status
        SELECT status, COUNT(*) FROM orders WHERE qty > 99 GROUP BY status
        SELECT qty % 2 AS odd, status, AVG(amount) FROM orders GROUP BY 1, status
        SELECT date(created_at), SUM(amount) FROM orders GROUP BY date(created_at)
        SELECT COUNT(*) FROM orders GROUP BY product_id HAVING MAX(amount) > 150 AND COUNT(DISTINCT customer_id) > 3
        SELECT COUNT(*) FROM orders HAVING COUNT(*) > 100
        SELECT DISTINCT COUNT(*) FROM orders GROUP BY customer_id
        SELECT DISTINCT status FROM orders
        SELECT SUM(CASE WHEN status = 'new' THEN qty END) FROM orders
        [sqlite postgresql] SELECT COUNT(*) FILTER (WHERE qty > 2), string_agg(name, ',' ORDER BY name, o.id) FROM orders o JOIN product p ON p.id = product_id
        [sqlite] SELECT total(qty), id, MAX(amount) FROM orders
        [sqlite] SELECT MAX(id, tier) FROM customer
        [postgresql] SELECT stddev(qty), bool_or(qty > 4), percentile_cont(0.5) WITHIN GROUP (ORDER BY qty) FROM orders
        [postgresql] SELECT status, qty, COUNT(*) FROM orders GROUP BY ROLLUP (status, qty)
        [postgresql] SELECT DISTINCT ON (status) status, id FROM orders ORDER BY status, amount
        [mariadb mysql] SELECT GROUP_CONCAT(name ORDER BY name), BIT_OR(tier) FROM customer
        [mariadb mysql] SELECT qty, COUNT(*) FROM orders GROUP BY qty WITH ROLLUP
        """);
  }

  @OnEachBackend
  void parametersKeepTheirPlaceAndType(Shop shop) throws SQLException {
    shop.ordered(
        "SELECT status, SUM(qty * ?) AS q FROM orders WHERE qty > ? GROUP BY status HAVING COUNT(*)"
            + " > ? ORDER BY status LIMIT ?",
        2,
        1,
        3,
        3);
    shop.query(
        "SELECT customer_id FROM orders GROUP BY customer_id HAVING SUM(amount) > ?",
        new BigDecimal("400.5"));
    shop.query(
        "SELECT a.id FROM orders a JOIN customer c ON c.tier = a.qty WHERE a.amount > ? AND c.city"
            + " = ?",
        new BigDecimal("100.5"),
        "Oslo");
  }

  @OnEachBackend
  void joinsOfEveryKindWork(Shop shop) {
    shop.queries(
        """
        SELECT * FROM customer c JOIN orders o ON o.customer_id = c.id
        SELECT c.city, p.category, SUM(o.amount) FROM customer c JOIN orders o ON o.customer_id = c.id JOIN product p ON p.id = o.product_id GROUP BY c.city, p.category
        SELECT c.id, COUNT(o.id) FROM customer c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id
        SELECT c.id, COUNT(*) FROM orders o LEFT JOIN customer c ON o.customer_id = c.id AND c.tier = 1 GROUP BY c.id
        SELECT c.id FROM orders o RIGHT JOIN customer c ON o.customer_id = c.id WHERE o.id IS NULL
        SELECT c.name, r.country FROM customer c LEFT JOIN region r USING (city)
        SELECT * FROM region r LEFT JOIN customer c USING (city)
        SELECT * FROM customer JOIN orders USING (id)
        SELECT a.id, b.id FROM customer a JOIN customer b ON a.city = b.city AND a.id < b.id
        SELECT COUNT(*) FROM customer, orders, product
        SELECT o.id, c.name FROM orders o JOIN customer c ON c.id = o.qty WHERE o.id = 5
        [sqlite postgresql] SELECT c.id, o.id FROM customer c FULL JOIN orders o ON o.customer_id = c.id
        [sqlite postgresql] SELECT p.id, o.id FROM product p FULL JOIN orders o ON o.product_id = p.id
        [postgresql mysql] SELECT p.id, x.id FROM product p, LATERAL (SELECT id FROM orders WHERE product_id = p.id ORDER BY amount LIMIT 2) x
        """);
  }

  @OnEachBackend
  void subqueriesSetOperationsAndWindowsWork(Shop shop) {
    shop.queries(
        """
        SELECT id FROM orders WHERE amount > (SELECT AVG(amount) FROM orders)
        SELECT id FROM orders WHERE customer_id = 7 AND amount > (SELECT AVG(amount) FROM orders)
        SELECT id FROM customer WHERE id NOT IN (SELECT qty FROM orders)
        SELECT id FROM customer WHERE id NOT IN (SELECT customer_id FROM orders)
        SELECT id FROM product p WHERE NOT EXISTS (SELECT 1 FROM orders WHERE product_id = p.id)
        SELECT id, (SELECT MAX(amount) FROM orders o WHERE o.qty = c.tier) FROM customer c
        SELECT (SELECT COUNT(*) FROM orders), (SELECT COUNT(*) FROM customer)
        SELECT MAX(n) FROM (SELECT COUNT(*) AS n FROM orders GROUP BY status) d
        SELECT SUM(qty) FROM (SELECT qty FROM orders ORDER BY id LIMIT 10) d
        SELECT * FROM (SELECT * FROM customer ORDER BY id LIMIT 3) d WHERE id = 7
        SELECT * FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY id) AS n FROM customer) d WHERE id = 7
        WITH big AS (SELECT * FROM orders WHERE amount > 100) SELECT a.id, b.id FROM big a JOIN big b ON a.qty = b.id
        WITH RECURSIVE walk (id) AS (SELECT id FROM customer WHERE id = 1 UNION ALL SELECT c.id FROM customer c JOIN walk w ON c.id = w.id * 2) SELECT * FROM walk
        SELECT city FROM customer UNION SELECT city FROM region
        SELECT name FROM customer UNION ALL SELECT name FROM product
        SELECT id FROM customer WHERE id = 1 UNION ALL SELECT id FROM customer WHERE id = 2
        SELECT tier FROM customer INTERSECT SELECT qty FROM orders
        SELECT id FROM product EXCEPT SELECT product_id FROM orders
        SELECT id, SUM(qty) OVER (PARTITION BY status ORDER BY id), LAG(id) OVER (ORDER BY amount) FROM orders
        SELECT status, SUM(qty), SUM(SUM(qty)) OVER () FROM orders GROUP BY status
        """);
  }

  // sqlite-jdbc cannot make an open connection read-only.
  @OnEachBackend(except = SQLITE)
  void aGatherWorksOnAReadOnlyConnection(Shop shop) throws SQLException {
    String sql = "SELECT c.id, o.id FROM customer c JOIN orders o ON o.qty = c.tier";
    try (Client reader = shop.cluster().connect()) {
      reader.connection().setReadOnly(true);
      reader.connection().setAutoCommit(false);
      reader.rows(sql).assertSameAs(shop.plain().rows(sql), sql);
    }
  }

  @OnEachBackend
  void viewsReadDistributedTables(Twin twin) throws SQLException {
    Shop.load(twin);
    twin.execute(
        "CREATE VIEW sales AS SELECT product_id, SUM(qty) AS sold FROM orders GROUP BY product_id");
    twin.queries(
        "SELECT * FROM sales\n"
            + "SELECT p.name, sold FROM sales JOIN product p ON p.id = product_id WHERE sold > 50");
    twin.execute("DROP VIEW sales");
    twin.fails("SELECT * FROM sales");
  }

  @OnEachBackend(only = SQLITE)
  void valuesOfMixedStorageClassesSortAndSumAsInSqlite(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, v, n bigint)");
    twin.execute(
        "INSERT INTO t VALUES (1, 10, 9223372036854775807), (2, '9', 1), (3, 2.5, 0), (4, x'00',"
            + " 0), (5, NULL, 0), (6, 'abc', 0), (7, 9007199254740993, 0), (8, 9007199254740992.0,"
            + " 0)");
    twin.orderedQueries(
        "SELECT v FROM t ORDER BY v\nSELECT MIN(v), MAX(v), SUM(v), COUNT(DISTINCT v) FROM t");
    twin.fails(c -> new Client(SQLITE, c).rows("SELECT SUM(n) FROM t"));
  }

  @OnEachBackend(only = SQLITE)
  void groupsBeyondThoseReadAheadCountAndFailAlike(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id bigint PRIMARY KEY, g int, n bigint)");
    twin.batch(
        "INSERT INTO t VALUES (?, ?, ?)",
        IntStream.range(0, 10_000).mapToObj(i -> List.of(i, i / 10 + i % 2 * 1000, i)).toList());
    String sums = "SELECT g, SUM(n), COUNT(*), MIN(id) FROM t GROUP BY g";
    twin.query(sums);
    for (int group : List.of(5, 1999)) {
      twin.begin();
      // The group has five rows on four shards, so one shard's own sum overflows.
      twin.execute("UPDATE t SET n = ? WHERE g = ?", Long.MAX_VALUE, group);
      twin.fails(c -> new Client(SQLITE, c).rows(sums));
      twin.rollback();
    }
  }

  @OnEachBackend
  void aUnionOfArmsThatEachShardCanAnswerIsOneScatter(Twin twin) throws SQLException {
    twin.create("CREATE TABLE ua (id int PRIMARY KEY, v int)", "DISTRIBUTED BY HASH(id)");
    twin.create("CREATE TABLE ub (id int PRIMARY KEY, v int)", "DISTRIBUTED BY HASH(v)");
    twin.create("CREATE TABLE uc (id int PRIMARY KEY, v int)", "DISTRIBUTED BY BROADCAST");
    for (String table : List.of("ua", "ub", "uc")) {
      twin.execute("INSERT INTO " + table + Sql.values(1, 12, i -> i + ", " + i % 5));
    }
    String both = "SELECT id FROM ua WHERE id < 9 UNION ALL SELECT v FROM ub WHERE v = 2";
    assertThat(twin.sherd().lines("EXPLAIN DISTRIBUTED " + both).get(0)).startsWith("Scatter");
    twin.query(both);
    twin.queries(
        """
        SELECT id FROM ua WHERE id = 1 UNION ALL SELECT id FROM ua WHERE id = 2 UNION ALL SELECT id FROM ua WHERE id = 1
        SELECT 1 FROM ua UNION ALL SELECT 1 FROM ub LIMIT 7
        SELECT id FROM ua UNION ALL SELECT id FROM uc
        SELECT id FROM ua UNION ALL SELECT 5
        SELECT id FROM ua UNION ALL SELECT count(*) FROM ub
        SELECT v FROM ua GROUP BY v UNION ALL SELECT v FROM ub GROUP BY v
        SELECT DISTINCT v FROM ua UNION ALL SELECT v FROM ub
        SELECT v FROM ua UNION SELECT v FROM ub UNION ALL SELECT v FROM ua
        SELECT ua.id FROM ua JOIN ub ON ua.id = ub.v UNION ALL SELECT ua.id FROM ua JOIN ub ON ua.id = ub.id
        SELECT uc.id FROM uc LEFT JOIN ua ON ua.v = uc.id UNION ALL SELECT id FROM ub
        SELECT id FROM ua WHERE v IN (SELECT id FROM ub) UNION ALL SELECT id FROM ub
        SELECT row_number() OVER (ORDER BY id) FROM ua UNION ALL SELECT id FROM ub
        """);
  }

  @OnEachBackend
  void theArmsOfAUnionComeInOrder(Twin twin) throws SQLException {
    for (String table : List.of("ua", "ub")) {
      twin.create(
          "CREATE TABLE " + table + " (id int PRIMARY KEY, v varchar(5))",
          "DISTRIBUTED BY HASH(id)");
      twin.execute("INSERT INTO " + table + Sql.values(1, 6, i -> i + ", '" + table + "'"));
    }
    for (int id = 1; id <= 7; id++) {
      twin.ordered(
          "SELECT * FROM ua WHERE id = ? UNION ALL SELECT * FROM ub WHERE id = ? LIMIT 1",
          id,
          8 - id);
    }
    twin.orderedQueries(
        """
        SELECT v FROM ub UNION ALL SELECT v FROM ua UNION ALL SELECT 'last' FROM ub
        SELECT v FROM ua UNION ALL SELECT v FROM ub LIMIT 8
        SELECT max(v) FROM (SELECT v FROM ua UNION ALL SELECT v FROM ub LIMIT 6) AS earliest
        """);
  }
}
