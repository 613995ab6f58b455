package dev.sherd;

import static dev.sherd.testing.Backend.MYSQL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;

/** INSERT, UPDATE and DELETE leave one database's rows and give its counts. */
class WriteTest {
  @OnEachBackend
  void insertsTakeKeysFromAnywhere(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (k bigint DEFAULT 42, p int DEFAULT 1, v varchar(20))",
        "DISTRIBUTED BY HASH(k) PARTITION BY VALUE(p)");
    twin.script(
        """
        INSERT INTO t VALUES (1, 1, 'a'), (2, 2, '), (3'), (3, 1, NULL)
        INSERT INTO t (v, p, k) VALUES ('b', 3, 4)
        INSERT INTO t (v) VALUES ('defaults')
        INSERT INTO t VALUES (ABS(-5) * 2, 1 + 3, UPPER('c')), ((SELECT 11), 1, 'd')
        [sqlite postgresql] INSERT INTO t DEFAULT VALUES
        [postgresql mariadb mysql] INSERT INTO t VALUES (DEFAULT, DEFAULT, 'e'), (12, DEFAULT, DEFAULT)
        [mariadb mysql] INSERT INTO t SET v = 'f', k = 13
        """);
    twin.execute("INSERT INTO t VALUES (?, ?, ?), (? + 1, 5, ?)", 20, 5, "g", 20, null);
  }

  @OnEachBackend
  void upsertsCountAsTheBackendDoes(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id bigint PRIMARY KEY, n int)");
    twin.script(
        """
        INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)
        [sqlite postgresql] INSERT INTO t VALUES (1, 10), (4, 4), (3, 30) ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n
        [sqlite postgresql] INSERT INTO t VALUES (2, 0), (5, 5) ON CONFLICT DO NOTHING
        [sqlite postgresql] INSERT INTO t VALUES (2, 0) ON CONFLICT (id) DO UPDATE SET id = 20
        [sqlite] INSERT OR IGNORE INTO t VALUES (1, 0), (6, 6)
        [sqlite] INSERT OR REPLACE INTO t VALUES (1, 0), (7, 7)
        [sqlite mariadb mysql] REPLACE INTO t VALUES (3, 0), (8, 8)
        [mariadb mysql] INSERT INTO t VALUES (1, 10), (4, 4), (3, 30) ON DUPLICATE KEY UPDATE n = t.n + VALUES(n)
        [mariadb mysql] INSERT IGNORE INTO t VALUES (2, 0), (5, 5)
        [mariadb mysql] INSERT INTO t VALUES (2, 0) ON DUPLICATE KEY UPDATE id = 20
        """);
  }

  @OnEachBackend(except = MYSQL)
  void returningGivesTheRowsWritten(Twin twin) throws SQLException {
    Shop.load(twin);
    twin.ordered(
        "INSERT INTO customer (id, name) VALUES (34, 'a'), (31, 'b'), (33, 'c'), (32, 'd'), (35,"
            + " 'e') RETURNING id, UPPER(name)");
    twin.queries(
        """
        INSERT INTO product (id, name) VALUES (20, 'once') RETURNING *
        DELETE FROM orders WHERE qty = 2 RETURNING id, amount
        DELETE FROM orders WHERE created_at < '2001-01-01' RETURNING id
        [sqlite postgresql] UPDATE orders SET qty = qty + 1 WHERE status = 'new' RETURNING *
        [sqlite postgresql] UPDATE orders SET customer_id = 3 WHERE qty = 1 RETURNING id, customer_id
        """);
  }

  @OnEachBackend
  void updatesAndDeletesReachTheRightRows(Twin twin) throws SQLException {
    Shop.load(twin);
    twin.script(
        """
        UPDATE orders SET qty = qty + 1 WHERE customer_id = 7
        UPDATE orders SET note = 'x' WHERE orders.created_at >= '2026-03-04' AND status = 'new'
        UPDATE orders SET qty = 0 WHERE created_at > '2030-01-01'
        UPDATE orders SET customer_id = customer_id, qty = qty
        UPDATE product SET price = price * 2 WHERE category = 'toys'
        UPDATE region SET country = NULL WHERE id > 3
        DELETE FROM orders WHERE customer_id IN (1, 2, 3) AND qty > 2
        DELETE FROM product WHERE id = 8
        DELETE FROM orders
        """);
    twin.execute("UPDATE customer SET id = ?, name = ? WHERE id = ?", 7, "same key", 7);
    assertThat(twin.execute("DELETE FROM customer\n\n\nWHERE id = 1")).isEqualTo(1);
  }

  @OnEachBackend
  void writesMayReadOtherTables(Twin twin) throws SQLException {
    Shop.load(twin);
    twin.create(
        "CREATE TABLE totals (product_id int PRIMARY KEY, sold int)",
        "DISTRIBUTED BY HASH(product_id)");
    twin.script(
        """
        INSERT INTO totals SELECT product_id, SUM(qty) FROM orders WHERE product_id IS NOT NULL GROUP BY product_id
        INSERT INTO product (id, name) SELECT id + 100, name FROM customer WHERE tier = 1
        INSERT INTO region (id, city) SELECT id + 100, city FROM customer WHERE tier = 2
        INSERT INTO customer (id, name) SELECT id + 100, name FROM customer
        INSERT INTO customer (id, name) SELECT id + 1000, name FROM product
        UPDATE customer SET balance = (SELECT SUM(amount) FROM orders WHERE customer_id = customer.id)
        UPDATE customer SET tier = (SELECT COUNT(*) FROM orders WHERE qty = customer.id)
        UPDATE product SET price = (SELECT MAX(amount) FROM orders WHERE product_id = product.id)
        DELETE FROM product WHERE NOT EXISTS (SELECT 1 FROM orders WHERE product_id = product.id)
        DELETE FROM orders WHERE customer_id IN (SELECT c.id FROM customer c JOIN region r ON r.city = c.city WHERE r.country = 'Peru')
        [sqlite postgresql] UPDATE orders SET note = c.name FROM customer c WHERE c.id = orders.qty
        [sqlite postgresql mariadb] DELETE FROM orders WHERE amount > (SELECT AVG(amount) FROM orders)
        [postgresql] DELETE FROM orders USING customer c WHERE c.id = orders.qty AND c.id = 2
        [mariadb mysql] UPDATE orders o JOIN customer c ON c.id = o.qty SET o.note = c.name
        [mariadb mysql] DELETE o FROM orders o JOIN customer c ON c.id = o.qty WHERE c.id = 2
        """);
    twin.execute("CREATE TABLE copied AS SELECT id, city FROM customer WHERE id < 20");
    assertThat(twin.sherd().count("copied")).isEqualTo(19);
  }

  @OnEachBackend
  void aChangedKeyMovesTheRowOrNothing(Twin twin) throws SQLException {
    Shop.load(twin);
    twin.script(
        """
        UPDATE orders SET created_at = '2026-03-10 08:00:00' WHERE qty = 1
        UPDATE orders SET created_at = '2026-03-01 08:00:00', customer_id = qty WHERE qty > 3
        UPDATE customer SET id = id + 100 WHERE tier = 1
        """);
    twin.fails("UPDATE customer SET id = 2 WHERE id = 1");
    twin.fails("UPDATE orders SET customer_id = NULLIF(id, 60)");
  }

  @OnEachBackend
  void aStatementThatFailsOnOneShardLeavesNothing(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id bigint PRIMARY KEY, n int NOT NULL)");
    twin.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
    for (int shard = 0; shard < 4; shard++) {
      twin.fails("UPDATE t SET n = NULLIF(id, ?)", twin.cluster().keyOn(shard));
      twin.assertSameTables();
    }
  }

  @OnEachBackend
  void everyBroadcastCopyGetsTheSameValuesOrNone(Cluster cluster) throws SQLException {
    String random = cluster.backend().pick("random()", "random()", "rand()");
    Client sherd = cluster.sherd();
    sherd.execute(
        "CREATE TABLE t (id int, r double precision DEFAULT ("
            + random
            + "), seen "
            + cluster.backend().timestampType()
            + " DEFAULT CURRENT_TIMESTAMP) DISTRIBUTED BY BROADCAST");
    for (String sql :
        List.of(
            "INSERT INTO t VALUES (1, 0, NULL), (2, 0, NULL)",
            "INSERT INTO t VALUES (3, " + random + ", CURRENT_TIMESTAMP)",
            "INSERT INTO t (id) VALUES (4)",
            "UPDATE t SET r = " + random + ", seen = CURRENT_TIMESTAMP",
            "DELETE FROM t WHERE id IN (SELECT id FROM (SELECT id FROM t ORDER BY "
                + random
                + " LIMIT 1) d)")) {
      try {
        assertThat(sherd.execute(sql)).as(sql).isPositive();
      } catch (SQLException refusal) {
        assertThat(refusal.getSQLState()).as("%s: %s", sql, refusal).isEqualTo("0A000");
      }
      cluster.check();
    }
    assertThat(sherd.count("t")).isPositive();
  }
}
