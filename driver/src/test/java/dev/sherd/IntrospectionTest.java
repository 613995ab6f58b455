package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Shop;
import java.sql.SQLException;
import java.util.List;

/** EXPLAIN ROUTE, EXPLAIN DISTRIBUTED and the information_schema views. */
class IntrospectionTest {
  @OnEachBackend
  void explainRouteListsWhatEachShardIsSent(Shop shop) throws SQLException {
    Rows rows = shop.sherd().rows("EXPLAIN ROUTE SELECT name FROM customer");
    assertThat(rows.labels()).containsExactly("shard", "tables", "sql");
    assertThat(rows.column("shard")).containsExactlyInAnyOrder("0", "1", "2", "3");
    assertThat(rows.column("tables")).containsOnly("customer__g1");
    assertThat(rows.column("sql")).allMatch(sql -> sql.contains("customer__g1"));
    assertThat(shop.sherd().route("SELECT * FROM product").shards()).hasSize(1);
    assertThat(shop.sherd().route("DELETE FROM product").shards()).hasSize(4);
  }

  @OnEachBackend
  void explainRouteWritesNothing(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.script(
        "CREATE TABLE t (id int, p int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)\n"
            + "INSERT INTO t VALUES (1, 1)");
    assertThat(sherd.route("INSERT INTO t VALUES (1, 2)").partitions()).containsExactly("2");
    assertThat(sherd.route("DELETE FROM t").partitions()).containsExactly("1");
    assertThat(sherd.lines("SELECT * FROM t")).containsExactly("1|1");
    assertThat(cluster.physicalTables(cluster.shardOf(1), "t")).doesNotContain("t__g1__p2");
  }

  @OnEachBackend
  void explainDistributedNamesTheTables(Shop shop) throws SQLException {
    assertThat(
            String.join(
                "\n",
                shop.sherd()
                    .lines(
                        "EXPLAIN DISTRIBUTED SELECT * FROM customer c JOIN orders o ON o.qty ="
                            + " c.tier")))
        .contains("customer", "orders")
        .containsIgnoringCase("gather");
  }

  @OnEachBackend
  void thePartitionsViewSumsOverShards(Shop shop) throws SQLException {
    Client sherd = shop.sherd();
    for (String view :
        List.of("information_schema.sherd_partitions", "information_schema.kepler_partitions")) {
      assertThat(sherd.rows("SELECT * FROM " + view).labels())
          .containsExactly(
              "schema_name",
              "table_name",
              "partition_id",
              "row_count",
              "local_data_size",
              "index_size",
              "pk_size",
              "remote_data_size");
      String from = " FROM " + view + " WHERE table_name = 'orders' AND partition_id > 0";
      assertThat(sherd.numbers("SELECT row_count" + from + " ORDER BY partition_id DESC"))
          .isEqualTo(
              shop.plain()
                  .numbers(
                      "SELECT COUNT(*) FROM orders GROUP BY date(created_at) ORDER BY"
                          + " date(created_at) DESC"));
      assertThat(sherd.lines("SELECT COUNT(*), SUM(row_count), MAX(partition_id)" + from))
          .containsExactly("6|120|20260306");
    }
  }

  @OnEachBackend(except = SQLITE)
  void schemaNameIsTheFirstShardsDatabase(Shop shop) throws SQLException {
    assertThat(
            shop.sherd()
                .lines("SELECT DISTINCT schema_name FROM information_schema.sherd_partitions"))
        .containsExactly(shop.cluster().shard(0).connection().getCatalog());
  }

  @OnEachBackend
  void scatterCanWarnOrBeRefused(Shop shop) throws SQLException {
    try (Client warning = shop.cluster().connect("sherd.scatter=warn");
        Client refusing = shop.cluster().connect("sherd.scatter=refuse")) {
      assertThat(warning.warnings("SELECT * FROM customer")).isNotEmpty();
      assertThat(warning.warnings("SELECT * FROM customer WHERE id = 1")).isEmpty();
      assertRefused(() -> refusing.rows("SELECT * FROM customer"), "sherd.scatter");
      assertThat(refusing.lines("SELECT id FROM customer WHERE id = 1")).containsExactly("1");
      assertThat(refusing.count("product")).isEqualTo(8);
    }
  }
}
