package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Rows come in from any JDBC connection, and are verified. */
class ImportTest {
  private static final String ALL = "SELECT * FROM t";

  private static SherdConnection sherd(Cluster cluster) throws SQLException {
    return cluster.sherd().connection().unwrap(SherdConnection.class);
  }

  private static long run(Twin twin, String query) throws SQLException {
    return sherd(twin.cluster()).importRows(twin.plain().connection(), query, "t", rows -> {});
  }

  @OnEachBackend
  void anImportThatWasCutOffGoesOn(Twin twin) throws SQLException {
    Backend backend = twin.backend();
    twin.create(
        "CREATE TABLE t (id int, day date, seen timestamp NULL, price decimal(8, 2), ratio double precision, code char(4), data %s, doc %s, PRIMARY KEY (id, day))"
            .formatted(
                backend.pick("blob", "bytea", "blob"), backend.pick("text", "jsonb", "json")),
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    twin.plain()
        .execute(
            "INSERT INTO t"
                + Sql.values(
                    1,
                    1200,
                    i ->
                        i
                            + ", '2026-03-0"
                            + (1 + i % 2)
                            + "', "
                            + (i % 7 == 0
                                ? "NULL, NULL, NULL, NULL, NULL, NULL"
                                : "'2026-03-01 10:00:00', 1.50, 0.1, 'ab', 'xy', '{\"b\":1,\"a\":2}'")));
    assertThrows(
        IllegalStateException.class,
        () ->
            sherd(twin.cluster())
                .importRows(
                    twin.plain().connection(),
                    ALL,
                    "t",
                    rows -> {
                      throw new IllegalStateException();
                    }));
    assertThat(twin.sherd().count("t")).isEqualTo(500);
    List<Long> progress = new ArrayList<>();
    assertThat(sherd(twin.cluster()).importRows(twin.plain().connection(), ALL, "t", progress::add))
        .isEqualTo(1200);
    assertThat(progress).containsExactly(500L, 1000L, 1200L);
    assertThat(
            twin.sherd().lines("SELECT kind, state, rows_done FROM information_schema.sherd_jobs"))
        .containsExactly("import|failed|500", "import|done|1200");
    assertThat(twin.plain().connection().getAutoCommit()).isTrue();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void theSourceMayBeOfAnotherKind(Cluster cluster) throws Exception {
    try (Client source =
        new Client(Backend.SQLITE, DriverManager.getConnection("jdbc:sqlite::memory:"))) {
      source.script(
          "CREATE TABLE old (ID integer, day text, yes int, price real)\nINSERT INTO old VALUES (7, '2026-03-01', 1, 1.5), (9, NULL, 0, NULL)");
      cluster
          .sherd()
          .execute(
              "CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, day date, yes boolean, price decimal(6, 2))");
      sherd(cluster).importRows(source.connection(), "SELECT * FROM old", "t", rows -> {});
      assertThat(
              cluster
                  .sherd()
                  .numbers("SELECT id FROM t WHERE yes AND day = '2026-03-01' AND price = 1.5"))
          .containsExactly(7L);
      assertThat(cluster.sherd().insert("INSERT INTO t (yes) VALUES (true)")).containsExactly(10L);
      source.execute("INSERT INTO old VALUES (11, NULL, 0, 1.234)");
      assertRefused(
          () ->
              sherd(cluster).importRows(source.connection(), "SELECT * FROM old", "t", rows -> {}),
          "price",
          "[11]");
      assertThat(cluster.sherd().count("t")).isEqualTo(3);
    }
  }

  @OnEachBackend
  void aRowThatDiffersIsAnErrorUnlessTheSourceIsToWin(Twin twin) throws SQLException {
    twin.script("CREATE TABLE t (id int PRIMARY KEY, n int)\nINSERT INTO t VALUES (1, 1)");
    twin.plain().script("UPDATE t SET n = 2\nINSERT INTO t VALUES (2, 2)");
    assertThat(assertRefused(() -> run(twin, ALL), "[1]", "refreshRows").getSQLState())
        .isEqualTo("23505");
    assertRefused(() -> run(twin, "SELECT id, n AS other FROM t"), "other");
    assertThat(twin.sherd().lines(ALL)).containsExactly("1|1");
    sherd(twin.cluster()).refreshRows(twin.plain().connection(), ALL, "t", rows -> {});
  }

  @OnEachBackend
  void rowsWithNoKeyComeAllOrNotAtAll(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (n int)");
    twin.plain().execute("INSERT INTO t" + Sql.values(1, 700, i -> "" + i % 3));
    assertThrows(
        IllegalStateException.class,
        () ->
            sherd(twin.cluster())
                .importRows(
                    twin.plain().connection(),
                    ALL,
                    "t",
                    rows -> {
                      throw new IllegalStateException();
                    }));
    assertThat(twin.sherd().count("t")).isZero();
    assertThat(List.of(run(twin, ALL), run(twin, ALL))).containsOnly(700L);
    assertRefused(() -> run(twin, ALL + " WHERE n = 1"), "empty table");
  }

  @OnEachBackend
  void newKeysAvoidTheImportedOnes(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    client.script(
        "CREATE TABLE spread (id bigint GENERATED BY DEFAULT AS IDENTITY (BIT_REVERSED_POSITIVE) PRIMARY KEY)\nCREATE TABLE kept (id "
            + cluster.backend().identityType()
            + ", n int) DISTRIBUTED BY SINGLE");
    Connection source = cluster.shard(1).connection();
    sherd(cluster).importRows(source, "SELECT 4611686018427387904 AS id", "spread", rows -> {});
    sherd(cluster).importRows(source, "SELECT 40 AS id", "kept", rows -> {});
    assertThat(client.insert("INSERT INTO spread VALUES (DEFAULT)"))
        .containsExactly(2305843009213693952L);
    assertThat(client.insert("INSERT INTO kept (n) VALUES (1)")).containsExactly(41L);
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aValueArrivesAsItIsOrNotAtAll(Cluster cluster) throws Exception {
    try (Client source =
        new Client(Backend.SQLITE, DriverManager.getConnection("jdbc:sqlite::memory:"))) {
      Client client = cluster.sherd();
      client.execute(
          "CREATE TABLE t (id int PRIMARY KEY, yes boolean, small float(24), large double precision, day date, doc "
              + (cluster.backend().isPostgres() ? "jsonb" : "json")
              + ")");
      for (String value :
          List.of(
              "'maybe' AS yes",
              "16777217.25 AS small",
              "'n/a' AS large",
              "'2020-01-01 10:11:12' AS day",
              "'0000-00-00' AS day")) {
        assertRefused(
            () ->
                sherd(cluster)
                    .importRows(source.connection(), "SELECT 1 AS id, " + value, "t", rows -> {}),
            "Convert it");
      }
      String query =
          "SELECT 1 AS id, 't' AS yes, 1234567 AS small, '{\"b\":%d,\"a\":\"x y\"}' AS doc";
      sherd(cluster).importRows(source.connection(), query.formatted(19), "t", rows -> {});
      sherd(cluster).refreshRows(source.connection(), query.formatted(91), "t", rows -> {});
      assertThat(client.lines("SELECT doc FROM t WHERE yes AND small = 1234567"))
          .singleElement()
          .asString()
          .contains("91");
      if (cluster.backend().isMySqlFamily()) {
        Connection other = cluster.connect().connection();
        assertRefused(
            () -> sherd(cluster).importRows(other, "SELECT id, small FROM t", "t", rows -> {}),
            "AS DOUBLE");
        sherd(cluster)
            .importRows(other, "SELECT id, CAST(small AS DOUBLE) AS small FROM t", "t", rows -> {});
      }
    }
  }
}
