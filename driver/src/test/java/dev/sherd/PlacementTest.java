package dev.sherd;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Tokens, buckets and shards: a storage format. */
class PlacementTest {
  @OnEachBackend
  void tokensAreCassandras(Shop shop) throws SQLException {
    Map<String, Long> vectors =
        Map.of(
            "0",
            2945182322382062539L,
            "1",
            6292367497774912474L,
            "-1",
            7071048584287372947L,
            "9223372036854775807",
            -1722304415079482439L,
            "'a'",
            -8839064797231613815L,
            "'hello'",
            -3758069500696749310L,
            binary(shop.backend(), "550e8400e29b41d4a716446655440000"),
            4277286421682315655L,
            binary(shop.backend(), "fe".repeat(8)),
            -8927430733708461935L);
    Faults.checkEach(
        List.copyOf(vectors.keySet()),
        key ->
            assertThat(
                    shop.sherd()
                        .lines("SELECT SHERD_TOKEN(" + key + "), SHERD_BUCKET(" + key + ")"))
                .containsExactly(
                    vectors.get(key) + "|" + ((vectors.get(key) ^ Long.MIN_VALUE) >>> 52)));
  }

  @OnEachBackend
  void boundValuesHaveTheSameTokens(Shop shop) throws SQLException {
    for (Object one : List.of(1, 1L, (short) 1, BigDecimal.ONE, new BigDecimal("1.00"))) {
      assertThat(shop.sherd().number("SELECT SHERD_TOKEN(?)", one))
          .as(one.getClass().getName())
          .isEqualTo(6292367497774912474L);
    }
    assertThat(shop.sherd().number("SELECT SHERD_TOKEN(?)", "hello"))
        .isEqualTo(-3758069500696749310L);
    assertThat(
            shop.sherd()
                .number(
                    "SELECT SHERD_TOKEN(?)",
                    UUID.fromString("550e8400-e29b-41d4-a716-446655440000")))
        .isEqualTo(4277286421682315655L);
  }

  @OnEachBackend(only = {POSTGRESQL, MARIADB})
  void aUuidColumnIsHashedAsSixteenBytes(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (k uuid PRIMARY KEY)", "DISTRIBUTED BY HASH(k)");
    twin.execute("INSERT INTO t VALUES ('550e8400-e29b-41d4-a716-446655440000')");
    twin.query("SELECT * FROM t WHERE k = '550E8400-E29B-41D4-A716-446655440000'");
    assertThat(twin.cluster().storedRows("t")).containsExactly(0L, 0L, 1L, 0L);
  }

  @OnEachBackend
  void severalColumnsAreHashedAsAComposite(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (a int, b bigint) DISTRIBUTED BY HASH(a, b)");
    for (int i = 0; i < 20; i++) {
      byte[] encoded = HexFormat.of().parseHex("0008%016x000008%016x00".formatted(i, i * 3));
      assertThat(cluster.sherd().route("SELECT * FROM t WHERE a = ? AND b = ?", i, i * 3).shards())
          .containsExactly(cluster.shardOf(encoded));
    }
  }

  @OnEachBackend
  void threeShardsShareTheBucketsInOrder(Cluster cluster) throws SQLException {
    cluster
        .withShards(3)
        .sherd()
        .script(
            "CREATE TABLE t (k bigint PRIMARY KEY)\nINSERT INTO t"
                + Sql.values(-50, 50, Integer::toString));
    for (int shard = 0; shard < 3; shard++) {
      for (long key : cluster.shard(shard).numbers("SELECT k FROM t__g1")) {
        assertThat(cluster.sherd().number("SELECT SHERD_BUCKET(" + key + ")") * 3 / 4096)
            .isEqualTo(shard);
      }
    }
    assertThat(cluster.storedRows("t")).doesNotContain(0L);
  }

  @OnEachBackend
  void integersOfAnyWidthAndWholeDecimalsAreColocated(Twin twin) throws SQLException {
    List<List<Long>> spreads = new ArrayList<>();
    for (String type : List.of("smallint", "int", "bigint", "decimal(12,2)")) {
      String table = "t" + spreads.size();
      twin.create("CREATE TABLE " + table + " (k " + type + ")", "DISTRIBUTED BY HASH(k)");
      twin.execute("INSERT INTO " + table + Sql.values(-20, 20, Integer::toString));
      spreads.add(twin.cluster().storedRows(table));
    }
    assertThat(spreads).containsOnly(spreads.get(0));
    twin.script("INSERT INTO t3 VALUES (1.5), (2.25), (NULL), (3.126)");
    twin.queries(
        """
        SELECT * FROM t3 WHERE k = 1.50
        SELECT * FROM t3 WHERE k = 3.13
        SELECT * FROM t3 WHERE k IS NULL
        """);
  }

  @OnEachBackend
  void aKeyIsConvertedToItsColumnsType(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (k bigint, v int)", "DISTRIBUTED BY HASH(k)");
    twin.execute(
        "INSERT INTO t VALUES (7, 1), (7.0, 2), ('7', 3), (7e0, 4), (6.6, 5), (+7, 6), (3 + 4, 7),"
            + " (NULL, 8)");
    twin.queries(
        """
        SELECT v FROM t WHERE k = 7
        SELECT v FROM t WHERE k = 7.0
        SELECT v FROM t WHERE k = '7'
        SELECT v FROM t WHERE k = '07'
        SELECT v FROM t WHERE k = ' 7'
        SELECT v FROM t WHERE k = 6.6
        SELECT v FROM t WHERE k = 0.7e1
        SELECT v FROM t WHERE k = 99999999999999999999
        SELECT v FROM t WHERE k IS NULL
        SELECT v FROM t WHERE k = NULL
        [sqlite mariadb mysql] SELECT v FROM t WHERE k = '7abc'
        [sqlite mariadb mysql] SELECT v FROM t WHERE k = 0x07
        """);
  }

  @OnEachBackend(except = POSTGRESQL)
  void aNumberComparedWithATextKeyNeverPrunes(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (k varchar(9))", "DISTRIBUTED BY HASH(k)");
    twin.execute("INSERT INTO t VALUES ('7'), ('07'), ('007'), ('7.0'), (7), (8)");
    twin.query("SELECT * FROM t WHERE k = 7");
    twin.query("SELECT * FROM t WHERE k = ?", 7);
    assertThat(twin.sherd().route("SELECT * FROM t WHERE k = 7").shards()).hasSize(4);
  }

  @OnEachBackend
  void textsThatTheCollationCallsEqualAreOneKey(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (k varchar(20), v int)", "DISTRIBUTED BY HASH(k)");
    List<String> keys =
        List.of(
            "oslo", "Oslo", "OSLO", "oslo ", "óslo", "straße", "strasse", "", " ", "😀", "😁",
            "it's");
    for (String key : keys) {
      twin.execute("INSERT INTO t VALUES (?, ?)", key, keys.indexOf(key));
    }
    for (String key : keys) {
      twin.query("SELECT v FROM t WHERE k = ?", key);
      twin.query("SELECT v FROM t WHERE k = '" + key.replace("'", "''") + "'");
    }
    twin.queries("SELECT MIN(v), COUNT(*) FROM t GROUP BY k\nSELECT COUNT(DISTINCT k) FROM t");
  }

  @OnEachBackend(only = SQLITE)
  void sqliteCollationsAreHonoured(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (k text COLLATE NOCASE PRIMARY KEY)", "DISTRIBUTED BY HASH(k)");
    twin.create("CREATE TABLE u (k text)", "DISTRIBUTED BY HASH(k)");
    twin.script(
        "INSERT INTO t VALUES ('oslo'), ('Lima'), ('kyiv')\n"
            + "INSERT INTO u VALUES ('oslo'), ('Oslo'), ('OSLO'), ('oSLO'), ('lima')");
    twin.fails("INSERT INTO t VALUES ('OSLO')");
    twin.queries(
        """
        SELECT * FROM t WHERE k IN ('OSLO', 'lima', 'KYIV')
        SELECT * FROM u WHERE k = 'oslo' COLLATE NOCASE
        SELECT * FROM t JOIN u ON t.k = u.k
        SELECT * FROM t JOIN u ON u.k = t.k
        """);
  }

  private static String binary(Backend backend, String hex) {
    return backend.isPostgres() ? "'\\x" + hex + "'::bytea" : "x'" + hex + "'";
  }
}
