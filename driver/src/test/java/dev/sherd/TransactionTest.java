package dev.sherd;

import static dev.sherd.testing.Backend.POSTGRESQL_AS_INSTALLED;
import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import dev.sherd.testing.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Random;

/** Transactions, savepoints and connection state span the shards. */
class TransactionTest {
  private static void createAccounts(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id bigint PRIMARY KEY, n int NOT NULL)");
    twin.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 0"));
  }

  @OnEachBackend
  void othersSeeWritesOnlyAfterCommit(Twin twin) throws SQLException {
    createAccounts(twin);
    Client other = twin.cluster().connect();
    twin.begin();
    twin.execute("UPDATE t SET n = 1");
    twin.query("SELECT a.id, b.id FROM t a JOIN t b ON a.n = b.id");
    assertThat(other.number("SELECT SUM(n) FROM t")).isZero();
    twin.commit();
    assertThat(other.number("SELECT SUM(n) FROM t")).isEqualTo(20);
  }

  @OnEachBackend
  void closingRollsBackAndAutoCommitCommits(Twin twin) throws SQLException {
    createAccounts(twin);
    try (Client abandoned = twin.cluster().connect()) {
      abandoned.connection().setAutoCommit(false);
      abandoned.execute("DELETE FROM t");
    }
    twin.begin();
    twin.execute("UPDATE t SET n = 1");
    twin.plain().connection().setAutoCommit(true);
    twin.sherd().connection().setAutoCommit(true);
    assertThat(twin.cluster().connect().number("SELECT SUM(n) FROM t")).isEqualTo(20);
  }

  @OnEachBackend
  void aSavepointCoversShardsFirstTouchedAfterIt(Twin twin) throws Exception {
    createAccounts(twin);
    twin.begin();
    twin.same(
        connection -> {
          Client client = new Client(twin.backend(), connection);
          client.execute("UPDATE t SET n = 1 WHERE id = 1");
          Savepoint outer = connection.setSavepoint();
          client.execute("UPDATE t SET n = n + 10");
          Savepoint inner = connection.setSavepoint("inner_one");
          client.execute("DELETE FROM t");
          connection.rollback(inner);
          long between = client.number("SELECT SUM(n) FROM t");
          connection.rollback(outer);
          client.execute("UPDATE t SET n = 5 WHERE id = 2");
          connection.releaseSavepoint(outer);
          return List.of(between, client.number("SELECT SUM(n) FROM t"));
        });
    twin.commit();
  }

  @OnEachBackend(only = SQLITE)
  void aTransactionGoesOnAfterItsFirstStatementFails(Twin twin) throws SQLException {
    createAccounts(twin);
    for (int id = 1; id <= 8; id++) {
      twin.begin();
      twin.execute("SAVEPOINT s");
      twin.fails("UPDATE t SET n = nullif(id, ?)", id);
      twin.execute("UPDATE t SET n = n + 100");
      twin.execute("ROLLBACK TO s");
      twin.execute("UPDATE t SET n = n + 1 WHERE id > ?", id);
      twin.commit();
      twin.assertSameTables();
    }
  }

  @OnEachBackend(only = SQLITE)
  void nothingWaitsForTheLockThatItsOwnFailedFirstStatementTook(Twin twin) throws SQLException {
    createAccounts(twin);
    twin.begin();
    twin.fails("UPDATE t SET n = nullif(id, 7)");
    twin.cluster().refusesWith("0A000", "ALTER TABLE t DISTRIBUTED BY BROADCAST", "Commit first");
    twin.commit();
  }

  @OnEachBackend
  void transactionStatementsWorkAsText(Twin twin) throws SQLException {
    createAccounts(twin);
    twin.script(
        """
        BEGIN
        UPDATE t SET n = 1
        ROLLBACK
        BEGIN
        UPDATE t SET n = 2
        SAVEPOINT s
        DELETE FROM t WHERE id > 5
        ROLLBACK TO SAVEPOINT s
        RELEASE SAVEPOINT s
        COMMIT
        """);
    assertThat(twin.cluster().connect().number("SELECT SUM(n) FROM t")).isEqualTo(40);
  }

  @OnEachBackend
  void anErrorLeavesTheTransactionAsTheBackendWould(Twin twin) throws Exception {
    createAccounts(twin);
    twin.begin();
    twin.execute("UPDATE t SET n = 1");
    twin.fails("UPDATE t SET n = NULLIF(id, 9)");
    if (twin.backend().isPostgres()) {
      for (int id = 1; id <= 6; id++) {
        twin.fails("UPDATE t SET n = 2 WHERE id = ?", id);
      }
    }
    twin.commit();
    assertThat(twin.sherd().number("SELECT SUM(n) FROM t"))
        .isEqualTo(twin.backend().isPostgres() ? 0 : 20);
  }

  @OnEachBackend
  void singleShardRefusesAWriteToASecondShard(Twin twin) throws SQLException {
    createAccounts(twin);
    Client strict = twin.cluster().connect("sherd.commit=single_shard");
    assertRefused(() -> strict.execute("UPDATE t SET n = 1"), "sherd.commit");
    int first = twin.cluster().keyOn(0);
    int second = twin.cluster().keyOn(1);
    strict.connection().setAutoCommit(false);
    // A refused statement must not leave its first shard counted as written.
    assertRefused(() -> strict.execute("UPDATE t SET n = 1"), "sherd.commit");
    strict.execute("UPDATE t SET n = 0 WHERE id = ?", second);
    strict.connection().rollback();
    strict.execute("UPDATE t SET n = 1 WHERE id = ?", first);
    assertThat(strict.number("SELECT SUM(n) FROM t")).isEqualTo(1);
    assertRefused(() -> strict.execute("UPDATE t SET n = 1 WHERE id = ?", second), "sherd.commit");
    strict.connection().rollback();
  }

  @OnEachBackend(only = POSTGRESQL_AS_INSTALLED)
  void sequentialCommitsNeedNoPreparedTransactions(Twin twin) throws SQLException {
    twin.cluster().with("sherd.commit", "sequential");
    Shop.load(twin);
    twin.begin();
    assertThat(twin.execute("UPDATE orders SET qty = 0")).isEqualTo(120);
    twin.commit();
  }

  @OnEachBackend(except = SQLITE)
  void underShardVisibilityASerializableTransactionIsRefusedItsSecondShard(Twin twin)
      throws SQLException {
    createAccounts(twin);
    int first = twin.cluster().keyOn(0);
    int second = twin.cluster().keyOn(1);
    try (Client client = twin.cluster().connect("sherd.visibility=shard")) {
      client.connection().setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      client.connection().setAutoCommit(false);
      client.rows("SELECT n FROM t WHERE id = ?", first);
      assertThat(
              assertRefused(
                      () -> client.rows("SELECT n FROM t WHERE id = ?", second), "SERIALIZABLE")
                  .getSQLState())
          .isEqualTo("0A000");
    }
  }

  @OnEachBackend
  void aSettingReachesShardsOpenedLater(Twin twin) throws SQLException {
    createAccounts(twin);
    String set =
        twin.backend()
            .pick(
                "PRAGMA case_sensitive_like = ON",
                "SET extra_float_digits = 2",
                "SET div_precision_increment = 2");
    String seesIt =
        twin.backend()
            .pick(
                "'a' NOT LIKE 'A'",
                "current_setting('extra_float_digits') = '2'",
                "@@div_precision_increment = 2");
    Client client = twin.cluster().connectAsAnotherJvm();
    client.execute(set);
    assertThat(client.lines("SELECT id FROM t WHERE " + seesIt)).hasSize(20);
    client.close();
    assertThat(twin.cluster().connect().lines("SELECT id FROM t WHERE " + seesIt)).isEmpty();
  }

  @OnEachBackend(only = SQLITE)
  void writersThatCrossShardsInAnyOrderAllFinish(Twin twin) throws Exception {
    createAccounts(twin);
    Threads.run(
        4,
        thread ->
            () -> {
              Random random = new Random(thread);
              try (Client client = twin.cluster().connect("busy_timeout=60000")) {
                client.connection().setAutoCommit(false);
                for (int i = 0; i < 75; i++) {
                  client.execute("UPDATE t SET n = n + 1 WHERE id = ?", 1 + random.nextInt(20));
                  if (i % 3 == 2) {
                    client.connection().commit();
                  }
                }
              }
              return null;
            });
    assertThat(twin.sherd().number("SELECT SUM(n) FROM t")).isEqualTo(300);
    twin.execute("UPDATE t SET n = 0");
  }

  @OnEachBackend(only = SQLITE)
  void aTransactionThatBeganReadOnlyCannotWriteTwoShards(Twin twin) throws SQLException {
    createAccounts(twin);
    Client client = twin.cluster().connect();
    client.connection().setReadOnly(true);
    client.execute("BEGIN");
    client.connection().setReadOnly(false);
    assertRefused(() -> client.execute("UPDATE t SET n = 1"), "read-only");
    client.execute("ROLLBACK");
  }
}
