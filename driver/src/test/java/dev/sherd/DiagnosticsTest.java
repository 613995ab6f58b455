package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.diagnostics.StatisticsMXBean;
import dev.sherd.testing.Beans;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** The views of tables, shards and skew, the statement log and the MXBean. */
class DiagnosticsTest {
  @OnEachBackend
  void tablesAndShardsShowTheLayout(Cluster cluster) throws SQLException {
    cluster
        .withShards(2)
        .withSpares(1)
        .shard(0)
        .script("CREATE TABLE adopted (id int)\nCREATE VIEW seen AS SELECT id FROM adopted");
    Client sherd = cluster.sherd();
    Client other = cluster.connectAsAnotherJvm();
    assertThat(other.lines("SELECT table_name FROM information_schema.sherd_tables"))
        .containsExactly("adopted");
    sherd.script(
        """
        CREATE TABLE t (a int, b int, d date NOT NULL) DISTRIBUTED BY HASH(a, b) PARTITION BY VALUE(DATE_FORMAT(d, '%Y%m')) LIFECYCLE 6
        CREATE GLOBAL INDEX by_b ON t (b)
        CREATE TABLE copied (id int) DISTRIBUTED BY BROADCAST
        """);
    assertThat(
            other.lines(
                "SELECT table_name, distribution, distribution_key, partition_by, lifecycle, global_indexes, physical_name FROM information_schema.sherd_tables ORDER BY table_name"))
        .containsExactly(
            "adopted|SINGLE|null|null|null|null|adopted",
            "copied|BROADCAST|null|null|null|null|copied__g1",
            "t|HASH|a, b|VALUE(DATE_FORMAT(d, '%Y%m'))|6|by_b|t__g2");

    sherd.execute(cluster.adding(2));
    assertThat(
            other.lines(
                "SELECT shard_id, bucket_count, buckets FROM information_schema.sherd_shards ORDER BY 1"))
        .containsExactly("0|2048|0-2047", "1|2048|2048-4095", "2|0|null");
    sherd.execute("ALTER CLUSTER REBALANCE");
    assertThat(
            other.lines(
                "SELECT sum(bucket_count), min(bucket_count), count(DISTINCT location) FROM information_schema.sherd_shards"))
        .containsExactly("4096|1365|3");
    assertThat(other.lines("SELECT location FROM information_schema.sherd_shards"))
        .noneMatch(location -> location.contains("password"));
  }

  @OnEachBackend
  void skewIsJudgedAgainstTheOtherShards(Cluster cluster) throws SQLException {
    Client sherd = cluster.connect("sherd.scatter=refuse");
    int[] keys = {cluster.keyOn(0), cluster.keyOn(1), cluster.keyOn(2), cluster.keyOn(3)};
    sherd.execute(
        "CREATE TABLE t (k int, p int NOT NULL) DISTRIBUTED BY HASH(k) PARTITION BY VALUE(p)");
    String view =
        "SELECT row_count, average_rows, verdict, heaviest_keys FROM information_schema.sherd_skew WHERE table_name = 't' ORDER BY shard_id";
    int[] rows = {5000, 3000, 1999, 1};
    for (int shard = 0; shard < 4; shard++) {
      insert(sherd, keys[shard], rows[shard]);
    }
    assertThat(sherd.lines(view)).allMatch(row -> row.endsWith("|1667|small|null")).hasSize(4);

    insert(sherd, keys[0], 1);
    assertThat(sherd.lines(view))
        .containsExactly(
            "5001|1667|high|" + keys[0] + " (5001)",
            "3000|1667|even|" + keys[1] + " (3000)",
            "1999|1667|even|" + keys[2] + " (1999)",
            "1|1667|low|" + keys[3] + " (1)");

    insert(sherd, keys[3], 624);
    assertThat(sherd.lines(view)).allMatch(row -> row.endsWith("|1875|even|null")).hasSize(4);
  }

  private static void insert(Client sherd, int key, int rows) throws SQLException {
    sherd.execute("INSERT INTO t" + Sql.values(1, rows, i -> key + ", " + i % 2));
  }

  @OnEachBackend
  void theMxBeanCountsUntilTheClusterCloses(Cluster cluster) throws Exception {
    Client sherd = cluster.sherd();
    sherd.execute("CREATE TABLE t (id int PRIMARY KEY, n int)");
    sherd.batch("INSERT INTO t VALUES (?, 0)", List.of(List.of(1), List.of(2), List.of(3)));
    sherd.script(
        """
        SELECT 1
        SELECT n FROM t WHERE id = 1
        SELECT n FROM t WHERE id = 2
        SELECT n FROM t
        SELECT n, count(*) FROM t GROUP BY n
        SELECT a.id FROM t a JOIN t b ON a.n = b.id
        UPDATE t SET n = 1
        UPDATE t SET id = 9 WHERE id = 3
        """);
    assertRefused(() -> sherd.execute("INSERT INTO t VALUES (1, 0)"));

    StatisticsMXBean counted = Beans.of(sherd.connection());
    assertThat(counted.getStatements())
        .isEqualTo(
            Map.of(
                "other",
                1L,
                "pass_through",
                1L,
                "route",
                2L,
                "scatter",
                1L,
                "combine",
                1L,
                "gather",
                1L,
                "insert",
                2L,
                "write",
                1L,
                "row_by_row",
                1L));
    assertThat(counted.getPlanCacheHits()).isEqualTo(1);
    assertThat(counted.getPlanCacheMisses()).isEqualTo(9);
    assertThat(counted.getCommitsInDoubt()).isZero();
    assertThat(counted.getShardErrors()).isEqualTo(Map.of(cluster.shardOf(1), 1L));
    String url = counted.getUrl();
    assertThat(url).doesNotContain("password=pw");

    cluster.disconnect();
    assertThat(Beans.named(url)).isEmpty();
  }
}
