package dev.sherd;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Statements that need rows from several shards in one place. */
class HardQueriesTest {
  private static final String GATHER = "SELECT a.id, b.id FROM t a JOIN t b ON b.id = a.n";

  @OnEachBackend
  void statisticalAggregatesSeeAllRows(Shop shop) {
    shop.queries(
        """
        [postgresql mariadb mysql] SELECT status, ROUND(STDDEV_POP(qty), 3), ROUND(VAR_SAMP(qty), 3) FROM orders GROUP BY status
        [postgresql] SELECT round(corr(qty, amount)::numeric, 6), regr_count(qty, amount) FROM orders
        [postgresql] SELECT status, rank(3) WITHIN GROUP (ORDER BY qty), percentile_disc(0.9) WITHIN GROUP (ORDER BY amount) FILTER (WHERE qty > 1) FROM orders GROUP BY status
        [mariadb] SELECT DISTINCT status, MEDIAN(qty) OVER (PARTITION BY status) FROM orders
        [sqlite postgresql] SELECT status, COUNT(DISTINCT qty) FILTER (WHERE amount > 100), AVG(qty) FILTER (WHERE qty > 99) FROM orders GROUP BY status
        """);
  }

  @OnEachBackend(only = POSTGRESQL)
  void aUserDefinedAggregateSeesAllRows(Twin twin) throws SQLException {
    createTable(twin);
    twin.execute("CREATE AGGREGATE product(numeric) (SFUNC = numeric_mul, STYPE = numeric)");
    twin.queries(
        """
        SELECT product(n) FROM t
        SELECT n, product(id), count(*) FROM t GROUP BY n HAVING product(id) > 50
        SELECT product(DISTINCT n) FILTER (WHERE id > 2) FROM t
        SELECT id, product(n) OVER (ORDER BY id) FROM t
        """);
  }

  @OnEachBackend
  void viewsNest(Twin twin) throws SQLException {
    createTable(twin);
    twin.execute("CREATE VIEW late AS SELECT id, n FROM t WHERE id > 2");
    twin.execute("CREATE VIEW counts (k, c) AS SELECT n, COUNT(*) FROM late GROUP BY n");
    twin.execute("CREATE VIEW paired AS SELECT id, c FROM late JOIN counts ON k = id");
    twin.queries(
        """
        SELECT * FROM counts
        SELECT * FROM paired
        SELECT * FROM paired WHERE id = 3
        SELECT t.id, c FROM t LEFT JOIN paired p ON p.id = t.n
        SELECT id FROM late WHERE n IN (SELECT k FROM counts WHERE c > 2)
        """);
    assertThat(twin.sherd().rows("EXPLAIN ROUTE SELECT * FROM late WHERE id = 3").values())
        .hasSize(1);
  }

  @OnEachBackend
  void aGatherSeesItsTransactionsOwnWrites(Twin twin) throws SQLException {
    createTable(twin);
    List<String> committed = twin.query(GATHER).lines();
    twin.begin();
    twin.execute("INSERT INTO t VALUES (20, 12), (21, 20)");
    twin.execute("UPDATE t SET n = 21 WHERE id < 4");
    twin.execute("DELETE FROM t WHERE id = 4");
    assertThat(twin.query(GATHER).lines()).contains("21|20", "1|21");
    twin.query("SELECT n, COUNT(*) FROM t GROUP BY n");
    twin.rollback();
    assertThat(twin.query(GATHER).lines()).containsExactlyInAnyOrderElementsOf(committed);
  }

  @OnEachBackend
  void createTableAsCopiesBetweenLayouts(Twin twin) throws SQLException {
    createTable(twin);
    twin.create("CREATE TABLE rehashed AS SELECT * FROM t", "DISTRIBUTED BY HASH(n)");
    twin.create("CREATE TABLE everywhere AS SELECT * FROM rehashed", "DISTRIBUTED BY BROADCAST");
    twin.create(
        "CREATE TABLE sliced AS SELECT * FROM everywhere",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(n)");
    twin.create(
        "CREATE TABLE alone AS SELECT a.id, b.n FROM sliced a JOIN t b ON b.id = a.n",
        "DISTRIBUTED BY SINGLE");
    twin.assertSameTables();
    assertThat(twin.cluster().storedRows("everywhere")).containsOnly(12L);
    assertThat(twin.sherd().partitions("sliced")).containsExactly("1", "2", "3", "4");
    assertThat(twin.cluster().shard(0).count("alone")).isEqualTo(12);
  }

  @OnEachBackend
  void aJoinFromOneRowGathersOnlyItsMatches(Shop shop) throws SQLException {
    try (Client small = shop.cluster().connect("sherd.maxGatherRows=5")) {
      Faults.checkEach(
          List.of("c.id = o.customer_id", "c.id = o.qty"),
          on -> {
            String sql =
                "SELECT o.id, c.name FROM orders o JOIN customer c ON %s WHERE o.id = ?"
                    .formatted(on);
            assertThat(shop.plain().lines(sql, 5)).hasSize(1);
            small.rows(sql, 5).assertSameAs(shop.plain().rows(sql, 5), sql);
          });
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aFailedGatherLeavesNoScratchTables(Twin twin) throws SQLException {
    createTable(twin);
    Cluster cluster = twin.cluster();
    Client small = cluster.connect("sherd.maxGatherRows=5");
    assertRefused(() -> small.rows(GATHER), "sherd.maxGatherRows");
    twin.fails("SELECT 1 / (a.n - b.id) FROM t a JOIN t b ON b.id = a.n");
    // A table that is not committed yet shows to other connections by its lock alone.
    for (int shard = 0; shard < cluster.shards(); shard++) {
      assertThat(
              cluster
                  .shard(shard)
                  .lines(
                      """
                      SELECT oid FROM pg_class WHERE relpersistence = 't'
                      UNION ALL
                      SELECT relation FROM pg_locks l JOIN pg_database d ON d.oid = l.database
                      WHERE datname = current_database() AND mode = 'AccessExclusiveLock'
                      """))
          .as("scratch tables on shard %d", shard)
          .isEmpty();
    }
    twin.query(GATHER);
  }

  @OnEachBackend(only = SQLITE)
  void aGatherCountsAsAScatter(Shop shop) throws SQLException {
    String sql = "SELECT c.id, o.id FROM customer c JOIN orders o ON o.qty = c.tier";
    try (Client warning = shop.cluster().connect("sherd.scatter=warn");
        Client refusing = shop.cluster().connect("sherd.scatter=refuse")) {
      assertThat(warning.warnings(sql)).isNotEmpty();
      assertThat(assertRefused(() -> refusing.rows(sql), "sherd.scatter").getSQLState())
          .isEqualTo("0A000");
    }
  }

  @OnEachBackend
  void anExistsGathersEachValueOnce(Shop shop) throws SQLException {
    String unsold =
        "SELECT id FROM product p WHERE NOT EXISTS (SELECT * FROM orders WHERE product_id = p.id AND qty > 3)";
    shop.queries(
        unsold
            + "\n"
            + """
    SELECT id FROM customer c WHERE EXISTS (SELECT 1 FROM orders WHERE qty > c.id)
    SELECT id FROM product p WHERE EXISTS (SELECT product_id FROM orders WHERE product_id = p.id GROUP BY product_id HAVING count(*) > 3)
    [postgresql sqlite] SELECT id FROM product p WHERE EXISTS (SELECT 1 FROM orders WHERE product_id = p.id LIMIT 1 OFFSET 3)
    """);
    assertThat(String.join(" ", shop.sherd().lines("EXPLAIN DISTRIBUTED " + unsold)))
        .contains("DISTINCT");
  }

  @OnEachBackend
  void childrenAreCountedBeforeTheyAreGathered(Shop shop) throws SQLException {
    String counts =
        "SELECT p.id, count(o.qty) AS n FROM product p LEFT JOIN orders o ON o.product_id = p.id AND o.note LIKE '%a%' GROUP BY p.id";
    shop.queries(
        counts
            + "\nSELECT n, count(*) AS products FROM ("
            + counts
            + ") AS counted GROUP BY n"
            + "\n"
            + """
            SELECT count(note) AS n FROM orders RIGHT JOIN product ON product_id < product.id
            SELECT product_id, count(o.note) AS n FROM orders o LEFT JOIN customer c ON c.id = product_id AND qty IS NULL GROUP BY product_id
            SELECT c.city, count(o.status) AS n FROM orders o JOIN customer c ON c.id = o.product_id GROUP BY c.city ORDER BY n
            SELECT c.city, count(o.status) AS n, count(*) AS m FROM orders o JOIN customer c ON c.id = o.product_id GROUP BY c.city
            [postgresql sqlite] SELECT c.id, count(o.qty) AS n FROM orders o FULL JOIN customer c ON c.id = o.product_id GROUP BY c.id
            """);
    assertThat(String.join(" ", shop.sherd().lines("EXPLAIN DISTRIBUTED " + counts)))
        .contains("the rows that it counts");
  }

  private static void createTable(Twin twin) throws SQLException {
    twin.cluster().withShards(2);
    twin.create("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO t" + Sql.values(1, 12, i -> i + ", " + (1 + i % 4)));
  }

  @OnEachBackend
  void aWindowOverAGatheredSubqueryKeepsItsRows(Shop shop) throws SQLException {
    shop.query(
        """
        WITH w AS (SELECT id, COUNT(DISTINCT city) AS cities FROM region GROUP BY id)
        SELECT RANK() OVER (PARTITION BY c.tier ORDER BY c.tier), c.city, SUM(w.cities) OVER (PARTITION BY w.cities ORDER BY c.tier DESC)
        FROM customer c JOIN w ON c.id = w.id
        WHERE c.id = LENGTH(c.city) AND c.id BETWEEN 4 AND 8 AND w.cities IN (SELECT qty FROM orders)
        """);
  }

  @OnEachBackend(only = Backend.SQLITE)
  void jsonFromASubqueryStaysJson(Shop shop) {
    shop.queries(
        """
        SELECT json_object('all', (SELECT json_group_array(id ORDER BY id) FROM customer))
        SELECT json_array(r.id, (SELECT json_object('n', name) FROM customer WHERE id = 3)) FROM region r
        SELECT json_array((SELECT json_array(1, id) -> '$' FROM customer ORDER BY id LIMIT 1), count(*)) FROM orders
        SELECT json_array(j) FROM (SELECT json_array(count(*)) AS j FROM customer)
        SELECT json_object('s', status, 'ids', json_group_array(json_array(id) ORDER BY id)) FROM orders GROUP BY status
        """);
  }

  @OnEachBackend(only = Backend.SQLITE)
  void textThatIsNotUtf8IsNeverAltered(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
    cluster.sherd().execute("INSERT INTO t VALUES (1, CAST(x'41ff' AS text)), (2, char(65533))");
    cluster.refusesWith("0A000", "UPDATE t SET id = id + 100", "UTF-8");
    cluster.refusesWith("0A000", "SELECT hex(a.v) FROM t a JOIN t b ON a.v = b.v", "UTF-8");
    assertThat(cluster.sherd().execute("UPDATE t SET id = id + 100 WHERE id = 2")).isEqualTo(1);
  }

  @OnEachBackend
  void aBroadcastTableIsSearchedOnceForAllPartitions(Twin twin) throws SQLException {
    twin.create("CREATE TABLE goods (id int PRIMARY KEY, size int)", "DISTRIBUTED BY BROADCAST");
    twin.create(
        "CREATE TABLE sold (id int, good int, n int, day int NOT NULL)",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    twin.execute("CREATE INDEX by_good ON sold (good)");
    twin.execute("INSERT INTO goods" + Sql.values(-5, 600, i -> i + ", " + i));
    twin.execute(
        "INSERT INTO sold"
            + Sql.values(-9, 99, i -> i + ", " + 7 * i + ", " + i % 5 + ", " + (i + 9) % 3));
    String either =
        "SELECT count(*), sum(n) FROM sold, goods g WHERE (g.id = good AND size < ? AND n = 1) OR (g.id = good AND size = 70)";
    assertThat(twin.sherd().lines("EXPLAIN DISTRIBUTED " + either, 5))
        .anyMatch(line -> line.contains("Narrowed"));
    for (int size : new int[] {-99, 5, 90, 494, 495, 999}) {
      twin.query(either, size);
      twin.query(
          "SELECT day, count(*) FROM sold JOIN goods ON goods.id = good WHERE size < ? GROUP BY day",
          size);
      twin.query(
          "SELECT count(*) FROM sold LEFT JOIN goods ON goods.id = good AND size < ? WHERE n > 0",
          size);
      twin.query(
          "SELECT count(*) FROM sold, goods WHERE (goods.id = good AND size < ?) OR n = 4", size);
      twin.query(
          "SELECT count(*), max(s.n) FROM sold s, goods WHERE goods.id = ? AND (goods.id = s.good OR s.n = 4)",
          size);
      twin.query(
          "SELECT count(*) FROM goods LEFT JOIN sold ON goods.id = good WHERE goods.id = ?", size);
    }
    if (twin.backend() == Backend.POSTGRESQL) {
      twin.query(
          "SELECT count(*) FROM sold s (id, n, good) JOIN goods g ON g.id = s.good WHERE g.id = 2");
      twin.execute("UPDATE goods SET size = 21 WHERE id = 599");
      twin.execute("DELETE FROM goods WHERE id = 21");
      assertThat(
              twin.query(
                      "SELECT max(n) FROM sold s JOIN goods g (k, id) ON g.id = s.good WHERE g.id = 21")
                  .values())
          .containsExactly(List.of(3));
      twin.query("SELECT count(s) FROM sold s JOIN goods g ON g.id = s.good WHERE g.id = 70");
      twin.query("SELECT count(s.*) FROM sold s JOIN goods g ON g.id = s.good WHERE g.id = 70");
      twin.query(
          "SELECT count(*) FROM sold s JOIN goods g USING (id) WHERE g.id = 7 AND good = g.id");
      twin.create("CREATE TABLE wide (id bigint PRIMARY KEY)", "DISTRIBUTED BY BROADCAST");
      twin.query("SELECT count(*) FROM sold JOIN wide w ON w.id = good WHERE w.id = '5000000000'");
    }
    String one =
        "SELECT size, sum(s.n) FROM sold s JOIN goods ON goods.id = s.good WHERE goods.id = ? GROUP BY size";
    assertThat(twin.query(one, 70).values()).hasSize(1);
    assertThat(
            String.join("\n", twin.sherd().lines("EXPLAIN DISTRIBUTED " + one, 70))
                .contains("sherd_partitions WHERE"))
        .isEqualTo(twin.backend() == Backend.POSTGRESQL);
    twin.begin();
    twin.execute("UPDATE goods SET size = 70 WHERE id = 14");
    twin.query(either, 5);
    twin.commit();
  }

  @OnEachBackend
  void anExistsNeedsEachValueOnce(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE buyers (id bigint PRIMARY KEY, rank_no int)", "DISTRIBUTED BY BROADCAST");
    twin.create(
        "CREATE TABLE bought (id int PRIMARY KEY, buyer bigint)", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO buyers" + Sql.values(-30, 300, i -> i + ", " + i % 7));
    twin.execute(
        "INSERT INTO bought"
            + Sql.values(1, 900, i -> i + ", " + (i % 50 == 0 ? null : i % 130 * 2 - 20)));
    for (String test : List.of("EXISTS", "NOT EXISTS")) {
      for (String filter : List.of("rank_no < 5", "id < -15", "id > 999", "1 = 1")) {
        twin.query(
            "SELECT id FROM buyers b WHERE "
                + filter
                + " AND "
                + test
                + " (SELECT * FROM bought WHERE buyer = b.id)");
      }
    }
  }

  @OnEachBackend
  void anIndexIsProbedOnceForEachKeyOfAnExists(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      twin.create(
          "CREATE TABLE buyers (id int PRIMARY KEY, wide bigint)", "DISTRIBUTED BY BROADCAST");
      twin.create("CREATE TABLE bought (id int PRIMARY KEY, buyer int)", "DISTRIBUTED BY HASH(id)");
      twin.execute("CREATE INDEX by_buyer ON bought (buyer)");
      twin.execute(
          "INSERT INTO buyers"
              + Sql.values(-30, 700, i -> i + ", " + (i % 9 == 0 ? null : i % 40)));
      twin.execute("INSERT INTO buyers VALUES (1000, 5000000000)");
      twin.execute(
          "INSERT INTO bought"
              + Sql.values(1, 900, i -> i + ", " + (i % 50 == 0 ? null : i % 130 * 2 - 20)));
      AtomicBoolean probed = new AtomicBoolean();
      driver.set(
          (call, proceed) -> {
            probed.compareAndSet(false, call.sql().contains("sherd_keys"));
            return proceed.call();
          });
      for (String match :
          List.of(
              "buyer = b.id",
              "buyer = b.wide",
              "buyer = b.id AND (id < 90 OR id > 800)",
              "buyer = b.id AND id = 7")) {
        for (String filter : List.of("id < -25", "id < 30", "id > 99", "id > 999")) {
          twin.query(
              "SELECT id FROM buyers b WHERE %s AND NOT EXISTS (SELECT * FROM bought WHERE %s)"
                  .formatted(filter, match));
        }
      }
      driver.clear();
      assertThat(probed.get()).isEqualTo(twin.backend() == Backend.POSTGRESQL);
      twin.cluster().disconnect();
    }
  }

  @OnEachBackend
  void aThousandKeysNarrowAJoinAndAnExists(Twin twin) throws SQLException {
    twin.create("CREATE TABLE buyers (id bigint PRIMARY KEY, n int)", "DISTRIBUTED BY BROADCAST");
    twin.create("CREATE TABLE bought (id int PRIMARY KEY, buyer int)", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO buyers" + Sql.values(-99, 3000, i -> i + ", " + i % 7));
    twin.execute(
        "INSERT INTO bought"
            + Sql.values(1, 3000, i -> i + ", " + (i % 50 == 0 ? null : i * 7 % 2000 - 99)));
    for (int most : new int[] {0, 2, 4, 6}) {
      twin.query(
          "SELECT id FROM buyers b WHERE n <= ? AND NOT EXISTS (SELECT * FROM bought WHERE buyer = b.id)",
          most);
      twin.query(
          "SELECT b.id, count(t.id) FROM buyers b LEFT JOIN bought t ON t.buyer = b.id WHERE b.n <= ? GROUP BY b.id",
          most);
      twin.query(
          "SELECT a.id, b.id FROM bought a JOIN bought b ON b.id = a.buyer WHERE a.id % 7 <= ?",
          most);
    }
  }

  @OnEachBackend
  void theKeysFoundInOneBroadcastTableNarrowAnother(Twin twin) throws Exception {
    twin.create("CREATE TABLE goods (id int PRIMARY KEY, size int)", "DISTRIBUTED BY BROADCAST");
    twin.create("CREATE TABLE prices (id int PRIMARY KEY)", "DISTRIBUTED BY BROADCAST");
    twin.create(
        "CREATE TABLE sold (id int, good int, day int NOT NULL)",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    twin.execute("INSERT INTO goods VALUES (1, 1), (2, 2)");
    twin.execute("INSERT INTO prices VALUES (1), (2)");
    twin.execute("INSERT INTO sold" + Sql.values(1, 9, i -> i + ", " + i % 3 + ", 1"));
    String join = "SELECT count(*) FROM sold s JOIN goods g ON g.id = s.good JOIN prices p ON ";
    twin.query(join + "p.id = s.good WHERE size < 5");
    twin.query(join + "p.id = s.id WHERE size < 5");
  }
}
