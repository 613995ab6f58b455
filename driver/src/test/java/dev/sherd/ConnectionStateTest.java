package dev.sherd;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** What is set on a connection holds on every shard, and ends when a pool takes it back. */
class ConnectionStateTest {
  private static void createTable(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int) DISTRIBUTED BY HASH(id)");
    cluster.sherd().execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
  }

  /** The values that an expression has on the shards. */
  private static Set<String> onShards(Client client, String expression) throws SQLException {
    return Set.copyOf(client.lines("SELECT " + expression + " FROM t"));
  }

  private static String isolation(Backend backend) {
    return backend.isPostgres()
        ? "upper(current_setting('transaction_isolation'))"
        : "REPLACE(@@%s_isolation, '-', ' ')".formatted(backend == MARIADB ? "tx" : "transaction");
  }

  @OnEachBackend(except = SQLITE)
  void isolationReachesOpenShardsAndLaterOnes(Cluster cluster) throws SQLException {
    createTable(cluster);
    Client client = cluster.connect();
    client.rows("SELECT n FROM t WHERE id = ?", cluster.keyOn(1));
    client.connection().setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
    assertThat(onShards(client, isolation(cluster.backend()))).containsExactly("READ UNCOMMITTED");

    Client byText = cluster.connect();
    byText.execute(
        "SET SESSION %sTRANSACTION ISOLATION LEVEL READ UNCOMMITTED"
            .formatted(cluster.backend().isPostgres() ? "CHARACTERISTICS AS " : ""));
    assertThat(onShards(byText, isolation(cluster.backend()))).containsExactly("READ UNCOMMITTED");
    assertThat(byText.connection().getTransactionIsolation())
        .isEqualTo(Connection.TRANSACTION_READ_UNCOMMITTED);
  }

  @OnEachBackend(except = SQLITE)
  void readOnlyRefusesAWriteOnAnyShard(Twin twin) throws Exception {
    twin.create("CREATE TABLE t (id int PRIMARY KEY, n int)", "DISTRIBUTED BY HASH(id)");
    for (int shard = 0; shard < 4; shard++) {
      String insert = "INSERT INTO t VALUES (" + twin.cluster().keyOn(shard) + ", 0)";
      twin.begin();
      twin.execute("SET TRANSACTION READ ONLY");
      twin.fails(insert);
      twin.rollback();
      try (Client client = twin.cluster().connect()) {
        client.connection().setReadOnly(true);
        client.connection().setAutoCommit(false);
        if (twin.backend() != MARIADB) { // Its driver takes the flag as a hint.
          assertRefused(() -> client.execute(insert), "read");
        }
      }
      twin.execute(insert);
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void settingsFollowTheirTransactionOnShardsOpenedInsideIt(Cluster cluster) throws SQLException {
    createTable(cluster);
    String setting = "current_setting('lock_timeout')";
    Client client = cluster.connect();
    client.script("SET lock_timeout = '11s'\nBEGIN\nSET LOCAL lock_timeout = '12s'");
    assertThat(onShards(client, setting)).containsExactly("12s");
    client.execute("COMMIT");
    assertThat(onShards(client, setting)).containsExactly("11s");

    Client undone = cluster.connect();
    undone.script("BEGIN\nSET lock_timeout = '13s'");
    assertThat(onShards(undone, setting)).containsExactly("13s");
    undone.execute("ROLLBACK");
    assertThat(onShards(undone, setting)).containsExactly("0");
    undone.rows("SELECT set_config('lock_timeout', '14s', false)");
    assertThat(onShards(undone, setting)).containsExactly("14s");
    undone.execute("RESET ALL");
    assertThat(onShards(undone, setting)).containsExactly("0");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aUserVariableHasOneValueOnAllShards(Cluster cluster) throws SQLException {
    createTable(cluster);
    Client client = cluster.connect();
    client.script("SET @a = 5\nSET @a = 6, @b = 'x'");
    assertThat(onShards(client, "@a, @b")).containsExactly("6|x");
    for (String computed :
        List.of(
            "SET @a = UUID()",
            "SET @a = (SELECT COUNT(*) FROM t)",
            "SELECT @a := 7",
            "SELECT 8 INTO @a",
            "SELECT MAX(id) INTO @a FROM t",
            "SELECT @a := id FROM t WHERE id = 9")) {
      try {
        client.execute(computed);
      } catch (SQLException refusal) {
        assertThat(refusal.getSQLState()).as(computed).isEqualTo("0A000");
      }
      assertThat(onShards(client, "@a")).as("after %s", computed).hasSize(1);
    }
  }

  @OnEachBackend(except = SQLITE)
  void aRefusedSettingSpoilsNoLaterShard(Cluster cluster) throws SQLException {
    createTable(cluster);
    Client client = cluster.connect();
    assertRefused(() -> client.execute("SET no_such_setting = 1"), "no_such_setting");
    assertThat(client.count("t")).isEqualTo(20);
  }

  @OnEachBackend(except = SQLITE)
  void thePoolHandsOutAConnectionAsItWasOpened(Cluster cluster) throws SQLException {
    createTable(cluster);
    Backend backend = cluster.backend();
    String state =
        isolation(backend)
            + (backend.isPostgres()
                ? ", current_setting('search_path'), current_setting('TimeZone')"
                : ", @a, @@time_zone");
    Set<String> fresh = onShards(cluster.sherd(), state);
    try (SherdDataSource pool = new SherdDataSource(cluster.url())) {
      pool.setMaximumPoolSize(1);
      try (Client first = new Client(backend, pool.getConnection())) {
        first.script(
            """
            [postgresql] SET TIME ZONE 'Asia/Tokyo'
            [postgresql] SET search_path = nowhere, public
            [mariadb mysql] SET time_zone = '+09:00', @a = 1
            """);
        first.connection().setTransactionIsolation(Connection.TRANSACTION_READ_UNCOMMITTED);
        first.connection().setReadOnly(true);
        assertThat(onShards(first, state)).hasSize(1).isNotEqualTo(fresh);
      }
      try (Client second = new Client(backend, pool.getConnection())) {
        assertThat(onShards(second, state)).isEqualTo(fresh);
        second.script("BEGIN\nUPDATE t SET n = 1");
      }
      try (Client third = new Client(backend, pool.getConnection())) {
        assertThat(third.connection().getAutoCommit()).isTrue();
        assertThat(third.number("SELECT SUM(n) FROM t")).isZero();
      }
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void theSchemaReachesLaterShardsAndIsResetByThePool(Cluster cluster) throws SQLException {
    createTable(cluster);
    cluster
        .sherd()
        .script("CREATE SCHEMA other\nCREATE TABLE other.t (id int) DISTRIBUTED BY HASH(id)");
    try (SherdDataSource pool = new SherdDataSource(cluster.url())) {
      pool.setMaximumPoolSize(1);
      try (Client first = new Client(POSTGRESQL, pool.getConnection())) {
        first.connection().setSchema("other");
        first.execute("INSERT INTO t" + Sql.values(1, 12, Integer::toString));
        assertThat(first.count("t")).isEqualTo(12);
        assertThat(onShards(first, "current_schema()")).containsExactly("other");
      }
      try (Client second = new Client(POSTGRESQL, pool.getConnection())) {
        assertThat(second.count("t")).isEqualTo(20);
        assertThat(second.connection().getSchema()).isEqualTo("public");
      }
    }
    cluster.sherd().execute("DROP TABLE other.t");
  }

  @OnEachBackend(only = POSTGRESQL)
  void anErrorOnOneShardFailsTheTransactionUntilASavepointMendsIt(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (id int PRIMARY KEY, n int)", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
    int first = twin.cluster().keyOn(1);
    int second = twin.cluster().keyOn(2);
    int untouched = twin.cluster().keyOn(3);
    for (String failing :
        List.of(
            "SELECT 1 / n FROM t WHERE id = " + second,
            "SELECT 1 / (COUNT(*) - 20) FROM t",
            "SELECT * FROM missing",
            "SELECT missing FROM t",
            "SELEC 1")) {
      for (boolean mended : List.of(false, true)) {
        twin.begin();
        twin.execute("UPDATE t SET n = n + 1 WHERE id = ?", first);
        twin.execute("SAVEPOINT s");
        twin.fails(failing);
        twin.fails("UPDATE t SET n = 9 WHERE id = ?", untouched);
        twin.fails("SELECT 1");
        if (mended) {
          twin.execute("ROLLBACK TO s");
          twin.execute("UPDATE t SET n = n + 1 WHERE id = ?", untouched);
        }
        twin.commit();
        twin.assertSameTables();
      }
    }
  }
}
