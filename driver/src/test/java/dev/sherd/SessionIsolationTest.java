package dev.sherd;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Relays;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;

/** Logical connections share physical ones, and each still has a session of its own. */
class SessionIsolationTest {
  /** More than a pool keeps idle, so that they must share. */
  private static final int SESSIONS = 8;

  private static List<Client> sessions(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int) DISTRIBUTED BY HASH(id)");
    cluster.sherd().execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
    List<Client> clients = new ArrayList<>();
    while (clients.size() < SESSIONS) {
      clients.add(cluster.connect());
    }
    return clients;
  }

  private static Set<String> onShards(Client client, String expression) throws SQLException {
    return Set.copyOf(client.lines("SELECT " + expression + " FROM t"));
  }

  @OnEachBackend(except = SQLITE)
  void eachSessionSeesItsOwnSettingsOnly(Cluster cluster) throws SQLException {
    List<Client> clients = sessions(cluster);
    boolean postgres = cluster.backend().isPostgres();
    List<String> variables =
        postgres
            ? List.of("statement_timeout", "lock_timeout", "work_mem")
            : List.of("lock_wait_timeout", "innodb_lock_wait_timeout", "group_concat_max_len");
    String all =
        variables.stream()
            .map(name -> postgres ? "current_setting('" + name + "')" : "@@" + name)
            .collect(joining(", "));
    String state = all + (postgres ? ", current_setting('application_name')" : ", @@sql_mode");
    List<Set<String>> expected = new ArrayList<>();
    for (int i = 0; i < SESSIONS; i++) {
      try (Client plain = cluster.open(cluster.databases().url(0), new Properties())) {
        for (int bit = 0; bit < variables.size(); bit++) {
          if ((i >> bit & 1) == 1) {
            plain.execute("SET " + variables.get(bit) + " = " + (60_001 + i));
            clients.get(i).execute("SET " + variables.get(bit) + " = " + (60_001 + i));
          }
        }
        expected.add(Set.copyOf(plain.lines("SELECT " + state)));
      }
    }
    // Making a partition bounds lock waits, and an aggregate changes what scratch tables need.
    cluster
        .sherd()
        .execute("CREATE TABLE p (a int, b int) DISTRIBUTED BY HASH(a) PARTITION BY VALUE(b)");
    for (int round = 0; round < 3; round++) {
      for (int i = 0; i < SESSIONS; i++) {
        clients.get(i).execute("INSERT INTO p VALUES (?, ?)", i, round * SESSIONS + i);
        assertThat(clients.get(i).count("t")).isEqualTo(20);
        assertThat(onShards(clients.get(i), state)).as("session %d", i).isEqualTo(expected.get(i));
      }
    }
  }

  @OnEachBackend(only = SQLITE)
  void aPragmaAndSherdsOwnLockTimeoutReachNoOtherSession(Cluster cluster) throws SQLException {
    List<Client> clients = sessions(cluster);
    cluster
        .sherd()
        .execute(
            "CREATE TABLE p (a int, b int) DISTRIBUTED BY HASH(a) PARTITION BY VALUE(b) LIFECYCLE 1");
    for (int i = 0; i < SESSIONS; i += 2) {
      clients.get(i).execute("PRAGMA case_sensitive_like = ON");
    }
    for (int i = 0; i < SESSIONS; i++) {
      clients.get(i).execute("INSERT INTO p VALUES (?, ?)", i, i);
      assertThat(onShards(clients.get(i), "'a' LIKE 'A'")).containsExactly(i % 2 == 0 ? "0" : "1");
      assertThat(clients.get(i).number("PRAGMA busy_timeout")).isEqualTo(3000);
    }
  }

  @OnEachBackend
  void aTemporaryTableStaysWithItsSessionAndEndsWithIt(Cluster cluster) throws SQLException {
    List<Client> clients = sessions(cluster);
    for (int i = 0; i < SESSIONS; i += 2) {
      clients
          .get(i)
          .script("CREATE TEMPORARY TABLE mine (n int)\nINSERT INTO mine VALUES (" + i + ")");
    }
    for (int i = 0; i < SESSIONS; i++) {
      Client client = clients.get(i);
      if (i % 2 == 0) {
        assertThat(client.numbers("SELECT n FROM mine")).containsExactly((long) i);
        client.close();
      } else {
        assertRefused(() -> client.rows("SELECT n FROM mine"), "mine");
      }
    }
  }

  @OnEachBackend(except = SQLITE)
  void aSessionLockIsHeldUntilItsSessionEnds(Cluster cluster) throws SQLException {
    List<Client> clients = sessions(cluster);
    boolean postgres = cluster.backend().isPostgres();
    String take = postgres ? "pg_try_advisory_lock(42)::int" : "GET_LOCK(DATABASE(), 0)";
    cluster
        .sherd()
        .execute(
            postgres
                ? "CREATE FUNCTION take() RETURNS int LANGUAGE sql AS 'SELECT " + take + "'"
                : "CREATE FUNCTION take() RETURNS int RETURN " + take);
    for (int i = 0; i < SESSIONS; i += 2) {
      String call = i % 4 == 0 ? "SELECT " + take : "SELECT take()";
      Client holder = clients.get(i);
      assertThat(holder.number(call)).as(call).isOne();
      assertThat(clients.get(i + 1).number(call)).as(call).isZero();
      holder.close();
      // MariaDB frees a closed connection's locks a moment later.
      if (!postgres) {
        assertThat(
                cluster
                    .shard(0)
                    .number("SELECT GET_LOCK(DATABASE(), 30) + RELEASE_LOCK(DATABASE())"))
            .isEqualTo(2);
      }
    }
  }

  @OnEachBackend(except = SQLITE)
  void aSessionThatLosesItsStateSaysSo(Cluster cluster) throws Exception {
    sessions(cluster);
    try (Relays relays = new Relays(cluster);
        Client pinned = cluster.open(relays.url(), cluster.properties());
        Client plain = cluster.open(relays.url(), cluster.properties())) {
      pinned.execute("CREATE TEMPORARY TABLE t2 (n int)");
      assertThat(plain.count("t")).isEqualTo(20);
      assertThat(pinned.connection().isValid(30)).isTrue();
      relays.of(0).goDown();
      relays.of(0).comeBack();

      assertThat(pinned.connection().isValid(30)).isFalse();
      assertThat(assertRefused(() -> pinned.count("t"), "temporary tables").getSQLState())
          .isEqualTo("08006");
      assertThat(plain.connection().isValid(30)).isTrue();
      assertThat(plain.count("t")).isEqualTo(20);
    }
  }

  @OnEachBackend
  void theDataSourceDropsWhatItsLastBorrowerLeft(Cluster cluster) throws SQLException {
    try (SherdDataSource pool = new SherdDataSource(cluster.url())) {
      pool.setMaximumPoolSize(1);
      for (int i = 0; i < 2; i++) {
        try (Client client = new Client(cluster.backend(), pool.getConnection())) {
          client.script("CREATE TEMPORARY TABLE mine (n int)\nINSERT INTO mine VALUES (1)");
          assertThat(client.count("mine")).isOne();
        }
      }
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void theBackendsOwnSequencesAndChannelsAreEachSessionsOwn(Cluster cluster) throws SQLException {
    cluster.shard(0).execute("CREATE TABLE old (id serial, n int)");
    List<Client> clients = sessions(cluster);
    clients.get(1).execute("LISTEN news");
    for (int i = 0; i < SESSIONS; i++) {
      clients.get(i).execute("INSERT INTO old (n) VALUES (?)", i);
    }
    for (int i = 0; i < SESSIONS; i++) {
      assertThat(clients.get(i).number("SELECT currval('old_id_seq')")).isEqualTo(i + 1);
      assertThat(clients.get(i).number("SELECT lastval()")).isEqualTo(i + 1);
      assertThat(clients.get(i).lines("SELECT pg_listening_channels()")).hasSize(i == 1 ? 1 : 0);
    }
    clients.get(0).close();
    assertRefused(() -> cluster.connect().number("SELECT lastval()"), "not yet defined");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aLargeObjectIsReadOverItsOwnSession(Cluster cluster) throws SQLException {
    List<Client> clients = sessions(cluster);
    Client owner = clients.get(0);
    owner.script(
        "CREATE TABLE files (body oid)\nINSERT INTO files VALUES (lo_from_bytea(0, 'abc'))");
    owner.connection().setAutoCommit(false);
    Blob blob;
    try (Statement statement = owner.connection().createStatement();
        ResultSet row = statement.executeQuery("SELECT body FROM files")) {
      assertThat(row.next()).isTrue();
      blob = row.getBlob(1);
    }
    owner.connection().commit();
    clients.get(1).execute("BEGIN");
    assertRefused(() -> clients.get(1).rows("SELECT 1 / 0 FROM files"));
    owner.count("files");
    assertThat(blob.getBytes(1, 3)).asString().isEqualTo("abc");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void variablesWarningsAndFoundRowsAreEachSessionsOwn(Cluster cluster) throws SQLException {
    cluster.shard(0).script("CREATE TABLE old (n int)\nINSERT INTO old VALUES (1), (2), (3), (4)");
    List<Client> clients = sessions(cluster);
    Client warned = clients.get(0);
    warned.rows("SELECT CAST('x' AS SIGNED) FROM old LIMIT 1");
    for (int i = 1; i < 4; i++) {
      clients.get(i).rows("SELECT SQL_CALC_FOUND_ROWS n FROM old WHERE n <= ? LIMIT 1", i);
      clients.get(i + 3).execute("SET @a = " + i);
    }
    clients.get(7).rows("SELECT CAST(CONCAT('y', id) AS SIGNED) FROM t");
    assertThat(cluster.connect().lines("SHOW WARNINGS")).isEmpty();
    assertThat(warned.lines("SHOW WARNINGS")).singleElement().asString().contains("'x'");
    for (int i = 1; i < 4; i++) {
      assertThat(clients.get(i).number("SELECT FOUND_ROWS()")).isEqualTo(i);
      clients.get(i + 3).script("BEGIN\nUPDATE t SET n = 1 WHERE id = " + cluster.keyOn(2));
      assertThat(onShards(clients.get(i + 3), "@a")).containsExactly("" + i);
      clients.get(i + 3).execute("ROLLBACK");
    }
    assertThat(clients.get(7).number("SELECT @a IS NULL")).isOne();
  }

  @OnEachBackend(except = SQLITE)
  void theOptionsOfATransactionEndWithIt(Cluster cluster) throws SQLException {
    List<Client> clients = sessions(cluster);
    Client first = clients.get(0);
    int level = cluster.connect().connection().getTransactionIsolation();
    first.connection().setAutoCommit(false);
    first.execute("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ ONLY");
    first.rows("SELECT 1");
    assertThat(first.connection().getTransactionIsolation())
        .isEqualTo(Connection.TRANSACTION_SERIALIZABLE);
    first.connection().commit();
    assertThat(first.connection().getTransactionIsolation()).isEqualTo(level);
    for (Client client : clients) {
      assertThat(client.execute("UPDATE t SET n = n + 1")).isEqualTo(20);
      client.execute("COMMIT");
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void everyFormOfSetActsAsOnOneServer(Twin twin) throws Exception {
    twin.create("CREATE TABLE t (id int PRIMARY KEY, n int)", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
    for (String set :
        List.of(
            "SET @old = 1",
            "SET autocommit = 'OFF'",
            "SET autocommit = 'ON'",
            "SET @@session.autocommit := 0, foreign_key_checks = 0",
            "SET autocommit = 1, foreign_key_checks = 1",
            "SET group_concat_max_len = 2000",
            "SET group_concat_max_len = @@group_concat_max_len + 1",
            "SET group_concat_max_len = @@group_concat_max_len + 1",
            "SET @old = @@group_concat_max_len, SESSION group_concat_max_len = 10 * 300",
            "SET optimizer_switch = 'index_merge=off'",
            "SET optimizer_switch = 'index_merge_union=off'",
            "SET NAMES utf8mb4 COLLATE utf8mb4_bin, time_zone = '+01:00'",
            "SET group_concat_max_len = DEFAULT")) {
      twin.execute(set);
      assertThat(twin.sherd().connection().getAutoCommit())
          .isEqualTo(twin.plain().number("SELECT @@autocommit") == 1);

      twin.query(
          "SELECT id, CONCAT(@old),  @@foreign_key_checks, @@group_concat_max_len, @@optimizer_switch,"
              + " @@collation_connection, @@time_zone FROM t");
    }
    twin.fails("SET group_concat_max_len = 5000, no_such_variable = 1");
    twin.query("SELECT id, @@group_concat_max_len FROM t");

    twin.execute("SET TRANSACTION READ ONLY");
    twin.begin();
    twin.fails("UPDATE t SET n = 1");
    twin.rollback();
  }

  @OnEachBackend(only = POSTGRESQL)
  void aSettingOfATransactionThatFailedToCommitReachesNoOne(Cluster cluster) throws SQLException {
    List<Client> clients = sessions(cluster);
    String setting = "current_setting('search_path')";
    Set<String> fresh = onShards(clients.get(0), setting);
    Client first = clients.get(0);
    first.execute(
        "CREATE TABLE u (id int, UNIQUE (id) DEFERRABLE INITIALLY DEFERRED) DISTRIBUTED BY HASH(id)");
    first.script("BEGIN\nSET search_path = other, public\nUPDATE t SET n = 1");
    first.execute("INSERT INTO u VALUES (?), (?)", cluster.keyOn(0), cluster.keyOn(0));
    assertRefused(() -> first.execute("COMMIT"), "duplicate");
    for (Client client : clients) {
      assertThat(onShards(client, setting)).isEqualTo(fresh);
    }
  }

  @OnEachBackend(only = SQLITE)
  void deferringForeignKeysLastsForOneTransaction(Twin twin) throws SQLException {
    twin.execute("PRAGMA foreign_keys = ON");
    twin.create("CREATE TABLE p (id int PRIMARY KEY)", "DISTRIBUTED BY HASH(id)");
    twin.create("CREATE TABLE c (id int PRIMARY KEY REFERENCES p)", "DISTRIBUTED BY HASH(id)");
    twin.begin();
    twin.execute("PRAGMA defer_foreign_keys = ON");
    for (int id = 0; id < 8; id++) {
      twin.execute("INSERT INTO c VALUES (?)", id);
      twin.execute("INSERT INTO p VALUES (?)", id);
    }
    twin.commit();
    twin.begin();
    twin.query("PRAGMA defer_foreign_keys");
    for (int orphan = 100; orphan < 108; orphan++) {
      twin.fails("INSERT INTO c VALUES (?)", orphan);
    }
    twin.rollback();
  }
}
