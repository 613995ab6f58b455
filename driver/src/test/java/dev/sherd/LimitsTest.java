package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/** Limits, and what errors say. */
class LimitsTest {
  @OnEachBackend
  void deepNestingIsRefused(Shop shop) throws SQLException {
    shop.query("SELECT * FROM customer WHERE " + "(".repeat(50) + "id = 1" + ")".repeat(50));
    for (int depth : new int[] {201, 100_000}) {
      shop.cluster()
          .refusesWith(
              "54000",
              "SELECT * FROM customer WHERE " + "(".repeat(depth) + "id = 1" + ")".repeat(depth),
              "200");
    }
    shop.cluster()
        .refusesWith("54000", "SELECT * FROM customer WHERE " + "NOT ".repeat(100_000) + "id = 1");
  }

  @OnEachBackend
  void anOverlongStatementIsRefused(Shop shop) throws SQLException {
    shop.cluster()
        .refusesWith(
            "54000", "SELECT * FROM customer WHERE name = '" + "x".repeat(64 << 20) + "'", "64");
  }

  @OnEachBackend
  void longListsAndChainsAreNoNesting(Shop shop) throws SQLException {
    shop.query(
        "SELECT * FROM customer WHERE id IN ("
            + IntStream.range(5, 20_000).mapToObj(Integer::toString).collect(joining(","))
            + ")");
    shop.query(
        "SELECT * FROM customer WHERE "
            + IntStream.range(5, 500).mapToObj(i -> "id = " + i).collect(joining(" OR ")));
  }

  @OnEachBackend
  void moreThan4096PartitionsAreRefused(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .execute("CREATE TABLE wide (id int, p int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    cluster.refusesWith("54000", "INSERT INTO wide" + Sql.values(1, 4097, i -> "1, " + i), "wide");
  }

  @OnEachBackend
  void gatheringTooManyRowsIsRefused(Shop shop) throws SQLException {
    try (Client small = shop.cluster().connect("sherd.maxGatherRows=50")) {
      String sql = "SELECT a.id, b.id FROM orders a JOIN orders b ON a.amount < b.amount";
      assertThat(
              assertRefused(() -> small.rows(sql), "orders", "sherd.maxGatherRows").getSQLState())
          .isEqualTo("54000");
      assertThat(small.lines("SELECT * FROM orders ORDER BY id")).hasSize(120);
    }
  }

  @OnEachBackend
  void aBackendsErrorKeepsItsCodesAndSaysWhere(Shop shop) throws SQLException {
    assertThat(shop.fails("INSERT INTO customer (id, name) VALUES (7, 'again')").getMessage())
        .contains("customer")
        .containsIgnoringCase("shard " + shop.cluster().shardOf(7));
    Faults.checkEach(
        List.of(
            "SELECT * FROM nope",
            "SELECT nope FROM customer",
            "SELECT nope(id) FROM customer",
            "SELEC 1",
            "SELECT id FROM customer c JOIN orders o ON o.customer_id = c.id",
            "SELECT nope FROM orders WHERE created_at < '2001-01-01'",
            "INSERT INTO customer VALUES (99)"),
        shop::fails);
  }

  @OnEachBackend
  void textThatCannotBeParsedChangesNothing(Shop shop) throws SQLException {
    for (String sql :
        List.of(
            "DELETE FROM customer WHERE",
            "DELETE FROM customer WHERE name = 'open",
            "DELETE FROM customer WHERE (id = 1",
            "UPDATE customer SET")) {
      shop.cluster().refuses(sql);
    }
  }

  @OnEachBackend
  void alterClusterIsRefused(Shop shop) throws SQLException {
    shop.cluster().refuses("ALTER CLUSTER REBALANCE", "ALTER CLUSTER");
  }
}
