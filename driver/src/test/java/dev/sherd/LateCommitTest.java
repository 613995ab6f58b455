package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A transaction that has only read leaves its COMMIT to the next use of its connection. */
class LateCommitTest {
  private static final String OPEN =
      "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in transaction%'";

  private static Client reader(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    client.script(
        "CREATE TABLE t (id int PRIMARY KEY, n int)\nINSERT INTO t"
            + Sql.values(1, 20, i -> i + ", 0"));
    client.connection().setAutoCommit(false);
    return client;
  }

  private static void readAndCommit(Client client, int key) throws SQLException {
    assertThat(client.numbers("SELECT id FROM t WHERE id = ?", key)).containsExactly((long) key);
    client.connection().commit();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void anIdleConnectionSoonFreesItsTables(Cluster cluster) throws Exception {
    Client client = reader(cluster);
    readAndCommit(client, cluster.keyOn(1));
    Client other = cluster.connectAsAnotherJvm();
    other.execute("SET lock_timeout = '10s'");
    other.execute("TRUNCATE t");
    Await.untilPasses(() -> assertThat(cluster.shard(1).numbers(OPEN)).containsExactly(0L));
  }

  /** For a second, Sherd trusts that no one has put code behind an operator directly on a shard. */
  @OnEachBackend(only = Backend.POSTGRESQL)
  void aLateRollbackStillUndoesAWriteThatWasNotSeen(Cluster cluster) throws Exception {
    Client client = reader(cluster);
    int key = cluster.keyOn(1);
    Client direct = cluster.shard(1);
    direct.execute("CREATE TABLE log (n int)");
    direct.execute(
        "CREATE FUNCTION note(int, int) RETURNS int LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (1); RETURN 1; END'");
    readAndCommit(client, key);
    direct.execute("CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, FUNCTION = note)");
    assertThat(client.numbers("SELECT id ### 1 FROM t WHERE id = ?", key)).containsExactly(1L);
    client.connection().rollback();
    readAndCommit(client, key);

    Await.untilPasses(() -> assertThat(direct.numbers(OPEN)).containsExactly(0L));
    assertThat(direct.count("log")).isZero();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aLockOfThisJvmNeedNotWait(Cluster cluster) throws Exception {
    Client client = reader(cluster);
    Client locker = cluster.connect();
    locker.execute("SET application_name = 'has connections of its own'");
    for (int i = 0; i < 20; i++) {
      readAndCommit(client, 1 + i);
      locker.script("BEGIN\nLOCK TABLE t NOWAIT\nCOMMIT");
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void theNextTransactionIsANewOne(Cluster cluster) throws Exception {
    Client client = reader(cluster);
    Client writer = cluster.connect();
    writer.execute("SET application_name = 'has connections of its own'");
    String began = "SELECT (extract(epoch FROM now()) * 1e6)::bigint FROM t WHERE id = 1";
    for (int i = 1; i <= 20; i++) {
      long before = client.numbers(began).get(0);
      client.connection().commit();
      readAndCommit(client, 1);
      assertThat(client.numbers(began).get(0)).isGreaterThan(before);
      client.connection().commit();

      readAndCommit(client, 1);
      client.execute("UPDATE t SET n = -1 WHERE id = 1");
      client.connection().rollback();

      readAndCommit(client, 1);
      client.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
      assertThat(client.numbers("SELECT n FROM t WHERE id = 1")).containsExactly(i - 1L);
      client.connection().commit();

      // Its two reads of each shard need snapshots on other connections.
      assertThat(
              client.numbers(
                  "SELECT a.n FROM t a JOIN t b ON b.id = a.id + 1 WHERE b.n < a.id AND a.id + b.n = 1"))
          .containsExactly(i - 1L);
      client.connection().commit();
      writer.execute("UPDATE t SET n = n + 1 WHERE id = 1");
      assertThat(client.numbers("SELECT n FROM t WHERE id = 1")).containsExactly((long) i);
      client.connection().commit();
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aReadOnlyConnectionStaysSo(Cluster cluster) throws Exception {
    Client client = reader(cluster);
    client.connection().setReadOnly(true);
    int key = cluster.keyOn(0);
    for (int i = 0; i < 10; i++) {
      readAndCommit(client, key);
      assertThat(client.lines("SHOW transaction_read_only")).containsExactly("on");
      client.connection().commit();
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void otherLocksEndWithTheCommit(Cluster cluster) throws Exception {
    Client client = reader(cluster);
    int key = cluster.keyOn(0);
    Client direct = cluster.shard(0);
    for (int i = 0; i < 10; i++) {
      for (String query :
          List.of(
              "SELECT 1 FROM t WHERE id = ? FOR SHARE",
              "SELECT pg_try_advisory_xact_lock(7)::int WHERE ? > 0")) {
        client.numbers(query, key);
        readAndCommit(client, key);
        assertThat(
                direct.numbers(
                    "SELECT count(*) FROM pg_locks WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())"
                        + " AND ((locktype = 'advisory' AND objid = 7) OR (mode = 'RowShareLock' AND relation = 't__g1'::regclass))"))
            .containsExactly(0L);
      }
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aWriteByCodeThatTheQueryDoesNotNameIsCommittedAtOnce(Cluster cluster) throws Exception {
    Client client = reader(cluster);
    int key = cluster.keyOn(0);
    client.execute("CREATE TABLE log (n int) DISTRIBUTED BY SINGLE");
    String writes =
        " RETURNS int LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (1); RETURN 1; END'";
    client.execute("CREATE FUNCTION note(int, int)" + writes);
    client.connection().commit();
    String[][] routes = {
      {
        "CREATE OPERATOR ### (LEFTARG = int, RIGHTARG = int, FUNCTION = note)",
        "id ### 1",
        "DROP OPERATOR ### (int, int)"
      },
      {"CREATE DOMAIN noted AS int CHECK (note(VALUE, 1) = 1)", "id::noted", "DROP DOMAIN noted"},
      {"CREATE FUNCTION lower(int)" + writes, "lower(id)", "DROP FUNCTION lower(int)"}
    };
    Client direct = cluster.shard(0);
    long rows = 0;
    for (String[] route : routes) {
      readAndCommit(client, key);
      client.execute(route[0]);
      client.connection().commit();
      for (int i = 0; i < 5; i++) {
        client.numbers("SELECT " + route[1] + " FROM t WHERE id = ?", key);
        client.connection().commit();
        assertThat(direct.count("log")).as(route[0]).isEqualTo(++rows);
      }
      client.execute(route[2]);
      client.connection().commit();
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aRollbackOrACloseStillSendsTheCommitThatIsOwed(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = reader(cluster);
      AtomicInteger commits = new AtomicInteger();
      driver.set(
          (call, proceed) -> {
            commits.addAndGet(call.sql().startsWith("COMMIT;") ? 1 : 0);
            return proceed.call();
          });
      for (int i = 0; i < 10; i++) {
        readAndCommit(client, 1);
        assertThatThrownBy(
                () -> client.numbers("SELECT n FROM t WHERE id = ? AND n = ?", 1, new Object()))
            .isInstanceOf(SQLException.class);
        client.connection().rollback();
      }
      readAndCommit(client, 1);
      cluster.disconnect();
      assertThat(commits.get()).isEqualTo(11);
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void statementsTravelTogetherThoughTheDriverIsToldToDescribeThemFirst(Cluster cluster)
      throws Exception {
    Client client = reader(cluster.with("prepareThreshold", -1));
    for (int i = 0; i < 3; i++) {
      readAndCommit(client, 1);
      assertThat(client.number("SELECT count(*) FROM t a JOIN t b ON b.id = a.id + 1"))
          .isEqualTo(19);
      client.connection().commit();
    }
  }
}
