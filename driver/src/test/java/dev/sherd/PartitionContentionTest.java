package dev.sherd;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.function.Executable;

/** Partitions come and go while transactions are open. */
class PartitionContentionTest {
  private static final String LAYOUT = "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)";

  @OnEachBackend(except = SQLITE)
  void aTransactionMakesAndReadsAPartitionAtEachIsolationLevel(Cluster cluster)
      throws SQLException {
    Client other = cluster.sherd();
    other.execute("CREATE TABLE t (id int, p int) " + LAYOUT);
    other.execute("INSERT INTO t VALUES (1, 0)");
    Faults.checkEach(
        List.of(
            Connection.TRANSACTION_READ_UNCOMMITTED,
            Connection.TRANSACTION_READ_COMMITTED,
            Connection.TRANSACTION_REPEATABLE_READ,
            Connection.TRANSACTION_SERIALIZABLE),
        level -> {
          String mine = "SELECT COUNT(*) FROM t WHERE id = 1 AND p IN (0, " + level + ")";
          long before = other.number(mine);
          try (Client client = cluster.connect()) {
            client.connection().setTransactionIsolation(level);
            client.connection().setAutoCommit(false);
            Executable work =
                () -> {
                  client.execute("INSERT INTO t VALUES (1, 0)");
                  assertThat(client.number(mine)).isEqualTo(before + 1);
                  client.execute("INSERT INTO t VALUES (1, ?)", level);
                  assertThat(client.number(mine)).isEqualTo(before + 2);
                };
            try {
              work.execute();
            } catch (SQLTransactionRollbackException staleSnapshot) {
              assertThat(cluster.backend().isMySqlFamily()).as("%s", staleSnapshot).isTrue();
              assertThat(level).isGreaterThanOrEqualTo(Connection.TRANSACTION_REPEATABLE_READ);
              work.execute();
            }
            assertThat(other.number(mine)).as("before the commit").isEqualTo(before);
            client.connection().commit();
            assertThat(other.number(mine)).isEqualTo(before + 2);
          }
        });
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aSnapshotOlderThanAPartitionRollsBackEverywhereAndRetries(Cluster cluster)
      throws SQLException {
    Client client = cluster.sherd();
    client.execute("CREATE TABLE t (id int, p int) " + LAYOUT);
    client.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
    client.connection().setAutoCommit(false);
    client.execute("INSERT INTO t" + Sql.values(21, 40, i -> i + ", 0"));
    assertThat(client.count("t")).isEqualTo(40);
    SQLException stale =
        assertRefused(
            () -> {
              client.execute("INSERT INTO t VALUES (1, 1)");
              client.count("t");
            });
    assertThat((Throwable) stale).isInstanceOf(SQLTransactionRollbackException.class);
    assertThat(stale.getSQLState()).isEqualTo("40001");
    assertThat(client.count("t")).isEqualTo(20);
    client.execute("INSERT INTO t VALUES (1, 1)");
    assertThat(client.count("t")).isEqualTo(21);
    client.connection().commit();
  }

  @OnEachBackend(except = SQLITE)
  void todayAndTomorrowAreReadyForAnOpenSnapshot(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    client.execute(
        "CREATE TABLE t (id int, d date) DISTRIBUTED BY HASH(id) PARTITION BY"
            + " VALUE(DATE_FORMAT(d, '%Y%m%d'))");
    client.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    client.connection().setAutoCommit(false);
    assertThat(client.count("t")).isZero();
    client.execute(
        "INSERT INTO t" + Sql.values(1, 20, i -> i + ", '2026-03-2" + (8 + i % 2) + "'"));
    assertThat(client.count("t")).isEqualTo(20);
    client.connection().commit();
  }

  @OnEachBackend(except = SQLITE)
  void openTransactionsShareNewPartitionsWithoutWaiting(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (id int, p int) " + LAYOUT);
    Client one = cluster.connect();
    Client other = cluster.connectAsAnotherJvm();
    for (Client client : List.of(one, other)) {
      client.connection().setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      client.connection().setAutoCommit(false);
    }
    // One thread drives both, so any wait of one for the other would never end.
    one.execute("INSERT INTO t VALUES (1, 1)");
    other.execute("INSERT INTO t VALUES (1, 2)");
    one.execute("INSERT INTO t VALUES (1, 2)");
    other.execute("INSERT INTO t VALUES (1, 1)");
    one.connection().rollback();
    other.connection().commit();
    assertThat(cluster.sherd().numbers("SELECT p FROM t ORDER BY p")).containsExactly(1L, 2L);
    assertThat(cluster.sherd().partitions("t")).containsExactly("1", "2");
  }

  @OnEachBackend(except = SQLITE)
  void expiryWaitsForAnOldReaderAndHoldsUpNobody(Cluster cluster) throws Exception {
    Client sherd = cluster.withShards(2).with("sherd.dropAfter", "PT1M").sherd();
    sherd.execute("CREATE TABLE t (id int, p int) " + LAYOUT + " LIFECYCLE 1");
    sherd.execute("INSERT INTO t" + Sql.values(1, 10, i -> i + ", 1"));
    Client oldReader = cluster.connect();
    oldReader.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    oldReader.connection().setAutoCommit(false);
    assertThat(oldReader.count("t")).isEqualTo(10);
    sherd.execute("INSERT INTO t" + Sql.values(1, 5, i -> i + ", 2"));
    cluster.advanceClock(Duration.ofMinutes(2));
    for (Client reader : List.of(sherd, cluster.connectAsAnotherJvm())) {
      assertThat(reader.count("t")).isEqualTo(5);
      // These would queue behind a waiting DROP.
      assertThat(cluster.shard(0).count("t__g1__p1") + cluster.shard(1).count("t__g1__p1"))
          .isEqualTo(10);
    }
    oldReader.connection().commit();
    Await.untilPasses(
        () -> {
          assertThat(cluster.physicalTables(0, "t")).doesNotContain("t__g1__p1");
          assertThat(cluster.physicalTables(1, "t")).doesNotContain("t__g1__p1");
        });
  }
}
