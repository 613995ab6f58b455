package dev.sherd;

import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.SQLITE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import dev.sherd.testing.Twin;
import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The faults that sharding layers are known for, one kind to a test. */
class PitfallsTest {
  private static final String ORDER = "INSERT INTO orders (id, customer_id, created_at) VALUES ";

  @OnEachBackend
  void arithmeticOverAggregatesIsDoneOnce(Shop shop) throws SQLException {
    shop.query("SELECT SUM(amount) / SUM(qty) FROM orders");
  }

  @OnEachBackend
  void aggregatesWithOneLabelStayApart(Shop shop) throws SQLException {
    shop.queries(
        "SELECT AVG(qty), AVG(amount) FROM orders\n"
            + "SELECT SUM(qty) AS x, SUM(amount) AS x FROM orders");
  }

  @OnEachBackend
  void havingAndLimitFollowTheMerge(Shop shop) throws SQLException {
    shop.ordered(
        "SELECT product_id FROM orders GROUP BY product_id HAVING COUNT(*) > 5 ORDER BY SUM(amount)"
            + " DESC LIMIT 3");
  }

  @OnEachBackend
  void aGroupIsNotSplitOverPartitions(Shop shop) throws SQLException {
    shop.query("SELECT customer_id, COUNT(*) FROM orders GROUP BY customer_id");
  }

  @OnEachBackend
  void textIsMergedInTheBackendsOrder(Twin twin) throws SQLException {
    List<String> cities = List.of("'Oslo'", "'oslo'", "NULL", "'😀'", "'ｚ'", "'Zug'", "'århus'");
    twin.execute("CREATE TABLE customer (id int PRIMARY KEY, city varchar(20))");
    twin.execute("INSERT INTO customer" + Sql.values(1, 40, i -> i + ", " + cities.get(i % 7)));
    // Where 'Oslo' equals 'oslo', either may stand for the group.
    twin.orderedQueries(
        """
        [sqlite postgresql] SELECT city, COUNT(*) FROM customer GROUP BY city ORDER BY city
        SELECT MIN(id), COUNT(*) FROM customer GROUP BY city ORDER BY city
        SELECT city FROM customer ORDER BY city DESC, id
        """);
  }

  @OnEachBackend
  void anOuterJoinKeepsABroadcastRowOnce(Shop shop) throws SQLException {
    shop.query(
        "SELECT product.id, orders.id FROM product LEFT JOIN orders ON orders.product_id ="
            + " product.id");
  }

  @OnEachBackend
  void colocatedTablesJoinOnAnotherColumn(Shop shop) throws SQLException {
    shop.query("SELECT c.id, o.id FROM customer c JOIN orders o ON o.qty = c.tier");
  }

  @OnEachBackend
  void theBoundTypeDoesNotChangeTheShard(Twin twin) throws SQLException {
    String select = "SELECT id FROM customer WHERE id = ?";
    twin.execute("CREATE TABLE customer (id bigint PRIMARY KEY)");
    twin.execute("INSERT INTO customer VALUES (-7), (?)", Long.MIN_VALUE);
    for (Object key :
        List.of(
            -7,
            -7L,
            (short) -7,
            -7.0,
            new BigDecimal("-7"),
            new BigDecimal("-7.00"),
            Long.MIN_VALUE)) {
      assertThat(twin.query(select, key).lines()).as("%s", key).hasSize(1);
    }
    if (twin.backend().isPostgres()) {
      twin.fails(c -> new Client(twin.backend(), c).rows(select, "-7"));
    } else {
      assertThat(twin.query(select, "-7").lines()).hasSize(1);
    }
    twin.query("SELECT id FROM customer WHERE id = -9223372036854775808");
  }

  @OnEachBackend
  void aNegationOrOrIsNotPrunedAsItsOpposite(Shop shop) {
    shop.queries(
        """
        SELECT id FROM orders WHERE created_at NOT BETWEEN '2026-03-02 10:00:00' AND '2026-03-04 10:00:00'
        SELECT id FROM customer WHERE id NOT IN (1, 2)
        SELECT id FROM orders WHERE customer_id = 2 OR status = 'new'
        """);
  }

  @OnEachBackend
  void aRangeOutsideAllPartitionsIsEmpty(Shop shop) {
    shop.queries(
        """
        SELECT * FROM orders WHERE created_at < '2001-01-01'
        SELECT COUNT(*), SUM(qty) FROM orders WHERE created_at < '2001-01-01'
        SELECT c.id, o.id FROM customer c LEFT JOIN orders o ON o.customer_id = c.id AND o.created_at < '2001-01-01'
        """);
  }

  @OnEachBackend
  void aRowIsNotFiledUnderItsNeighboursDay(Twin twin) throws SQLException {
    Shop.load(twin);
    twin.execute(ORDER + "(201, 7, '2026-03-01 10:00:00'), (202, 7, '2026-03-15 10:00:00')");
    assertThat(twin.query("SELECT id FROM orders WHERE created_at = '2026-03-15 10:00:00'").lines())
        .containsExactly("202");
  }

  @OnEachBackend
  void theJvmsZoneDoesNotChangeThePartition(Twin twin) throws Exception {
    twin.create(
        "CREATE TABLE t (id int, seen " + twin.backend().timestampType() + ")",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(DATE_FORMAT(seen, '%Y%m%d'))");
    for (String zone : List.of("Asia/Tokyo", "America/Lima")) {
      List<String> answers =
          Jvm.run(
              List.of("-Duser.timezone=" + zone),
              InAZone.class,
              twin.cluster().url(),
              twin.plainUrl());
      assertThat(answers).as(zone).hasSize(2).containsOnly(answers.get(1));
    }
  }

  @OnEachBackend
  void aCachedPlanTakesNewPagingValues(Shop shop) throws Exception {
    String paging =
        shop.backend() == SQLITE || shop.backend() == MYSQL
            ? "LIMIT ?, ?"
            : "OFFSET ? ROWS FETCH FIRST ? ROWS ONLY";
    shop.same(
        connection -> {
          List<List<String>> pages = new ArrayList<>();
          try (PreparedStatement page =
              connection.prepareStatement("SELECT id FROM orders ORDER BY id " + paging)) {
            for (int size : new int[] {2, 30, 5}) {
              page.setInt(1, size * 2);
              page.setInt(2, size);
              pages.add(Rows.of(page.executeQuery()).lines());
            }
          }
          return pages;
        });
    shop.orderedQueries(
        "SELECT id FROM orders ORDER BY id LIMIT 2 OFFSET 1\n"
            + "SELECT id FROM orders ORDER BY id LIMIT 50 OFFSET 60");
  }

  @OnEachBackend
  void aLimitOnAWriteCountsOverAllShards(Twin twin) throws SQLException {
    Shop.load(twin);
    assertThat(
            twin.execute(
                "DELETE FROM orders WHERE id IN (SELECT id FROM (SELECT id FROM orders ORDER BY"
                    + " amount LIMIT 2) d)"))
        .isEqualTo(2);
    twin.script(
        """
        [mariadb mysql] DELETE FROM orders ORDER BY amount LIMIT 2
        [mariadb mysql] UPDATE orders SET qty = 0 ORDER BY amount DESC LIMIT 3
        """);
  }

  @OnEachBackend
  void aChangedKeyTakesTheRowAlong(Twin twin) throws SQLException {
    Shop.load(twin);
    assertThat(twin.execute("UPDATE orders SET customer_id = customer_id + 1")).isEqualTo(120);
  }

  @OnEachBackend
  void keysArePairedWithTheirRows(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.execute("CREATE TABLE t (id " + cluster.backend().identityType() + ", v int)");
    List<Long> keys = sherd.insert("INSERT INTO t (v) VALUES (0), (1), (2), (3), (4)");
    for (int v = 0; v < 5; v++) {
      assertThat(sherd.number("SELECT v FROM t WHERE id = ?", keys.get(v))).isEqualTo(v);
    }
  }

  @OnEachBackend
  void bitReversedKeysSpreadEvenly(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE t (id bigint GENERATED BY DEFAULT AS IDENTITY (BIT_REVERSED_POSITIVE)"
                + " PRIMARY KEY, v int)");
    cluster.sherd().execute("INSERT INTO t (v)" + Sql.values(1, 10_000, Integer::toString));
    assertThat(cluster.storedRows("t"))
        .allSatisfy(rows -> assertThat(rows).isBetween(2300L, 2700L));
    cluster.disconnect(); // Too many keys to look each one up.
  }

  @OnEachBackend
  void countsAreForLogicalStatements(Twin twin) throws SQLException {
    Shop.load(twin);
    twin.batch(
        "UPDATE orders SET note = 'x' WHERE qty = ?", List.of(List.of(1), List.of(99), List.of(2)));
    twin.batch(
        "INSERT INTO product (id, name) VALUES (?, 'new')", List.of(List.of(20), List.of(21)));
    assertThat(twin.execute("UPDATE product SET price = 1")).isEqualTo(10);
  }

  @OnEachBackend
  void aStreamReachesEveryCopy(Twin twin) throws Exception {
    twin.create(
        "CREATE TABLE t (words text, bytes " + twin.backend().pick("blob", "bytea", "blob") + ")",
        "DISTRIBUTED BY BROADCAST");
    twin.same(
        connection -> {
          try (PreparedStatement insert =
              connection.prepareStatement("INSERT INTO t VALUES (?, ?)")) {
            insert.setCharacterStream(1, new StringReader("streamed"), 8);
            insert.setBinaryStream(2, new ByteArrayInputStream(new byte[] {1, 2, 3}), 3);
            return insert.executeUpdate();
          }
        });
  }

  @OnEachBackend
  void aFailedStatementLeavesNoneOfItsRows(Twin twin) throws SQLException {
    twin.script("CREATE TABLE t (id int PRIMARY KEY)\nINSERT INTO t VALUES (20)");
    String endsInDuplicate = "INSERT INTO t" + Sql.values(1, 20, Integer::toString);
    twin.fails(endsInDuplicate);
    twin.assertSameTables();
    twin.begin();
    twin.script("INSERT INTO t VALUES (30)\nSAVEPOINT s");
    twin.fails(endsInDuplicate);
    twin.script("[postgresql] ROLLBACK TO SAVEPOINT s\nINSERT INTO t VALUES (31)");
    twin.commit();
  }

  @OnEachBackend
  void aTransactionSeesItsOwnWrites(Twin twin) throws SQLException {
    Shop.load(twin);
    String count = "SELECT COUNT(*) FROM orders WHERE status = 'held'";
    twin.begin();
    twin.execute("UPDATE orders SET status = 'held' WHERE qty > 2");
    assertThat(twin.query(count).lines()).doesNotContain("0");
    twin.rollback();
    assertThat(twin.query(count).lines()).containsExactly("0");
  }

  @OnEachBackend
  void aFanOutDoesNotHangASmallPool(Cluster cluster) throws Exception {
    cluster
        .sherd()
        .script(
            "CREATE TABLE t (id int, p int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)\n"
                + "INSERT INTO t"
                + Sql.values(1, 90, i -> i % 10 + ", " + i));
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(cluster.url());
      pool.setMaximumPoolSize(2);
      pool.setConnectionTimeout(120_000);
      List<Long> counts =
          Threads.run(
              16,
              thread ->
                  () -> {
                    try (Client client = new Client(cluster.backend(), pool.getConnection())) {
                      return client.count("t");
                    }
                  });
      assertThat(counts).containsOnly(90L);
    }
  }

  @OnEachBackend
  void aDeepPageFitsASmallHeap(Cluster cluster) throws Exception {
    cluster
        .sherd()
        .execute(
            "CREATE TABLE t (id int NOT NULL, owner int NOT NULL, PRIMARY KEY (id, owner))"
                + " DISTRIBUTED BY HASH(owner)");
    for (int shard = 0; shard < 4; shard++) {
      // Ids 0 to 1,999,999, dealt out in turn and loaded directly for speed.
      cluster
          .shard(shard)
          .execute(
              """
              INSERT INTO t__g1 WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
              SELECT (a.i * 1000 + b.i) * 4 + %d, %d FROM n a, n b WHERE a.i < 500 ORDER BY 1\
              """
                  .formatted(shard, cluster.keyOn(shard)));
    }
    cluster.disconnect();
    assertThat(Jvm.run(List.of("-Xmx64m"), DeepPage.class, cluster.url()))
        .containsExactly("1999990", "1999991", "1999992", "1999993");
  }

  @OnEachBackend
  void routingAnalysisDoesNotExplode(Shop shop) throws SQLException {
    shop.query(
        "SELECT id FROM orders WHERE "
            + IntStream.range(0, 40)
                .mapToObj(k -> "(customer_id = 3 OR qty = " + k + ")")
                .collect(joining(" AND ")));
  }

  @OnEachBackend
  void onlyTableNamesAreRewritten(Shop shop) throws SQLException {
    shop.queries(
        """
        SELECT orders.name FROM customer orders WHERE orders.id = 7
        SELECT customer.qty FROM orders AS customer JOIN customer AS orders ON orders.id = customer.customer_id
        SELECT COUNT(*) AS orders FROM orders
        SELECT id AS customer FROM customer ORDER BY customer
        WITH orders AS (SELECT id FROM customer WHERE tier = 1) SELECT * FROM orders
        SELECT id /* FROM orders */ FROM customer -- JOIN orders
        SELECT 'FROM orders', id FROM customer WHERE name <> 'customer'
        """);
    shop.query("SELECT '😀?😀' AS face, id FROM customer WHERE name <> '?' AND id = ?", 7);
  }

  @OnEachBackend
  void parametersFollowTheirRowsWhenAnUpsertIsSplit(Twin twin) throws SQLException {
    twin.script("CREATE TABLE t (id int PRIMARY KEY, n int)\nINSERT INTO t VALUES (2, 0), (3, 0)");
    String update =
        twin.backend().isMySqlFamily()
            ? " ON DUPLICATE KEY UPDATE n = ?"
            : " ON CONFLICT (id) DO UPDATE SET n = ?";
    twin.execute(
        "INSERT INTO t" + Sql.values(1, 5, i -> "?, ? * 2") + update,
        1,
        10,
        2,
        20,
        3,
        30,
        4,
        40,
        5,
        50,
        -1);
  }

  @OnEachBackend(only = SQLITE)
  void closedStatementsLeaveTheHeap(Shop shop) throws Exception {
    assertThat(Jvm.run(List.of("-Xmx32m"), ManyPrepares.class, shop.cluster().url()))
        .containsExactly("10000");
  }

  @OnEachBackend
  void aNewPartitionHasANewColumn(Twin twin) throws SQLException {
    Shop.load(twin);
    twin.script(
        """
        ALTER TABLE orders ADD COLUMN coupon varchar(10)
        INSERT INTO orders (id, customer_id, created_at, coupon) VALUES (201, 7, '2026-03-15 10:00:00', 'spring')
        """);
  }

  /** Writes and reads around midnight, and prints one line of answers for each URL. */
  static final class InAZone {
    public static void main(String[] urls) throws SQLException {
      // Lima's clocks skipped the last of these.
      List<String> times =
          List.of("2026-03-01 00:30:00", "2026-03-01 23:30:00", "1994-01-01 00:30:00");
      for (String url : urls) {
        try (Client client = new Client(null, DriverManager.getConnection(url))) {
          List<List<String>> answers = new ArrayList<>();
          for (String time : times) {
            for (Object value :
                List.of(Timestamp.valueOf(time), LocalDateTime.parse(time.replace(' ', 'T')))) {
              client.execute("INSERT INTO t VALUES (?, ?)", answers.size(), value);
              answers.add(client.lines("SELECT id FROM t WHERE seen = ? ORDER BY id", value));
              answers.add(client.lines("SELECT id FROM t WHERE seen >= ? ORDER BY id", value));
            }
          }
          System.out.println(answers);
        }
      }
    }
  }

  static final class DeepPage {
    public static void main(String[] urls) throws SQLException {
      try (Client client = new Client(null, DriverManager.getConnection(urls[0]))) {
        client
            .lines("SELECT id FROM t ORDER BY id LIMIT 4 OFFSET 1999990")
            .forEach(System.out::println);
      }
    }
  }

  /** Prepares a million statements, runs every hundredth, and prints how many rows it read. */
  static final class ManyPrepares {
    public static void main(String[] urls) throws SQLException {
      int rows = 0;
      try (Connection connection = DriverManager.getConnection(urls[0])) {
        for (int i = 0; i < 1_000_000; i++) {
          try (PreparedStatement select =
              connection.prepareStatement("SELECT name FROM customer WHERE id = ?")) {
            select.setInt(1, 7);
            rows += i % 100 == 0 ? Rows.of(select.executeQuery()).values().size() : 0;
          }
        }
      }
      System.out.println(rows);
    }
  }
}
