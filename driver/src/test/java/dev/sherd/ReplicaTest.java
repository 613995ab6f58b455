package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.metrics.SherdMetrics;
import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Bank;
import dev.sherd.testing.Client;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Resources;
import dev.sherd.testing.Server;
import dev.sherd.testing.Sql;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * {@code sherd.replicas}, with real replication. The shards share a server, and so do their
 * replicas.
 */
@Tag("stress")
class ReplicaTest {
  @RegisterExtension final Resources resources = new Resources();

  private Backend backend;
  private Server primary;
  private Server standby;
  private String url;
  private String onStandby;
  private Client writer;

  private void open(Backend chosen, String options) throws Exception {
    backend = chosen;
    primary = resources.server(backend).withLog();
    String shards = primary.create(3).sherdUrl("{0..2}");
    standby = resources.add(primary.standby());
    onStandby = shards.replace(primary.address(), standby.address());
    url = shards + "&sherd.replicas=" + onStandby.replaceAll(".*//|\\?.*", "") + options;
    writer = resources.connect(backend, url);
    Bank.create(writer);
  }

  /** A column that is 1 on a replica. */
  private String isReplica() {
    return backend.isPostgres() ? "CAST(pg_is_in_recovery() AS int)" : "@@read_only";
  }

  private long source(Client client, int account) throws SQLException {
    return client.number("SELECT " + isReplica() + " FROM accounts WHERE id = ?", account);
  }

  /** A read-only connection, once all replicas are in use. */
  private Client reader() throws Exception {
    Client reader = resources.connect(backend, url);
    reader.connection().setReadOnly(true);
    Await.untilPasses(
        () -> {
          for (int account = 0; account < 12; account++) {
            assertThat(source(reader, account)).isOne();
          }
          assertThat(reader.numbers("SELECT " + isReplica() + " FROM accounts"))
              .hasSize(Bank.ACCOUNTS)
              .containsOnly(1L);
        });
    return reader;
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void metersShowEachReplicasLagAndWhetherItIsUsed(Backend chosen) throws Exception {
    open(chosen, "&sherd.maxReplicaLag=PT1S");
    MeterRegistry registry = new SimpleMeterRegistry();
    try (SherdMetrics binder = new SherdMetrics()) {
      binder.bindTo(registry);
      Client reader = reader();
      assertThat(registry.get("sherd.replica.usable").gauges())
          .hasSize(3)
          .allMatch(gauge -> gauge.value() == 1);
      standby.applyLog(false);
      writer.execute("UPDATE accounts SET balance = balance");
      Await.untilPasses(
          () -> {
            assertThat(source(reader, 1)).isZero();
            assertThat(registry.get("sherd.replica.usable").gauges())
                .allMatch(gauge -> gauge.value() == 0);
            assertThat(registry.get("sherd.replica.lag").timeGauges())
                .allMatch(gauge -> gauge.value(TimeUnit.SECONDS) > 1);
          });
      standby.applyLog(true);
    }
  }

  private static long balance(Client client, int account) throws SQLException {
    return client.number("SELECT balance FROM accounts WHERE id = ?", account);
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aReadOnlyConnectionReadsReplicasAndStillSeesItsOwnWritesAndWholeCommits(Backend chosen)
      throws Exception {
    open(chosen, "&sherd.maxReplicaLag=PT10M");
    Client reader = reader();
    int[] two = Bank.apart(writer);
    assertThat(source(writer, 1)).isZero();
    writer.execute(backend.isPostgres() ? "BEGIN READ ONLY" : "START TRANSACTION READ ONLY");
    writer.execute("COMMIT");
    Await.untilPasses(
        () -> {
          writer.execute("START TRANSACTION READ ONLY");
          List<Long> sources = List.of(source(writer, two[0]), source(writer, two[1]));
          writer.execute("COMMIT");
          assertThat(sources).containsOnly(1L);
        });

    assertThat(balance(reader, two[0])).isEqualTo(100);
    standby.applyLog(false);
    writer.execute(
        "UPDATE accounts SET balance = balance + CASE id WHEN ? THEN 5 ELSE -5 END WHERE id IN (?, ?)",
        two[0],
        two[0],
        two[1]);
    writer.execute(
        "INSERT INTO transfers (payer, payee, amount, receipt) VALUES (?, ?, 5, 77)",
        two[1],
        two[0]);
    assertThat(balance(reader, two[0])).as("a read of one shard may lag").isEqualTo(100);
    assertThat(reader.numbers("SELECT balance FROM accounts WHERE balance <> 100 ORDER BY balance"))
        .containsExactly(95L, 105L);
    assertThat(reader.numbers("SELECT amount FROM transfers WHERE receipt = 77"))
        .containsExactly(5L);

    Client unset = resources.connect(backend, url);
    unset.connection().setReadOnly(true);
    unset.connection().setAutoCommit(false);
    balance(unset, two[0]);
    assertThat(unset.number("SELECT sum(balance) FROM accounts"))
        .as("at the server's own level")
        .isEqualTo(Bank.TOTAL);
    unset.connection().commit();

    reader.connection().setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    reader.connection().setAutoCommit(false);
    assertThat(List.of(balance(reader, two[0]), balance(reader, two[1]), balance(reader, two[0])))
        .as("once it has seen one half, it sees the other")
        .containsExactly(100L, 95L, 105L);
    reader.connection().commit();
    reader.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    assertThat(List.of(balance(reader, two[0]), balance(reader, two[1])))
        .containsExactly(105L, 95L);
    reader.connection().commit();

    writer.connection().setReadOnly(true);
    assertThat(balance(writer, two[0])).isEqualTo(105);
    assertThat(source(writer, two[0])).isZero();
    writer.connection().setReadOnly(false);
    writer.script(
        "CREATE TABLE newer (id int PRIMARY KEY)\nCREATE TABLE plain (id int) DISTRIBUTED BY SINGLE\nINSERT INTO newer VALUES (1)");
    reader.connection().setAutoCommit(true);
    assertThat(reader.numbers("SELECT id FROM newer WHERE id = 1")).containsExactly(1L);
    assertThat(reader.count("plain")).isZero();

    standby.applyLog(true);
    writer.connection().setReadOnly(true);
    Await.untilPasses(() -> assertThat(source(writer, two[0])).isOne());
    assertThat(balance(writer, two[0])).isEqualTo(105);
  }

  @OnEachBackend(except = Backend.SQLITE)
  void sumsOnReplicasAreExactDuringTransfers(Backend chosen) throws Exception {
    open(chosen, "");
    Client reader = reader();
    String query = "SELECT balance, " + isReplica() + " FROM accounts";
    try (Bank bank = new Bank(url, 1)) {
      for (int level :
          List.of(
              Connection.TRANSACTION_NONE,
              Connection.TRANSACTION_READ_COMMITTED,
              Connection.TRANSACTION_REPEATABLE_READ)) {
        if (level != Connection.TRANSACTION_NONE) {
          reader.connection().setTransactionIsolation(level);
          reader.connection().setAutoCommit(false);
        }
        for (int onReplicas = 0; onReplicas < 15; ) {
          bank.await(1);
          long first = balance(reader, 0);
          List<List<Object>> rows = reader.rows(query).values();
          assertThat(rows.stream().mapToLong(row -> ((Number) row.get(0)).longValue()).sum())
              .isEqualTo(Bank.TOTAL);
          if (level == Connection.TRANSACTION_REPEATABLE_READ) {
            assertThat(first + reader.number("SELECT sum(balance) FROM accounts WHERE id > 0"))
                .isEqualTo(Bank.TOTAL);
          }
          onReplicas +=
              rows.stream().allMatch(row -> ((Number) row.get(1)).intValue() == 1) ? 1 : 0;
          if (level != Connection.TRANSACTION_NONE) {
            reader.connection().commit();
          }
        }
      }
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aReplicaThatLagsHangsOrIsDownIsPassedOver(Backend chosen) throws Exception {
    open(chosen, "&sherd.maxReplicaLag=PT0.6S");
    Client reader = reader();
    standby.applyLog(false);
    writer.execute("UPDATE accounts SET balance = 7 WHERE id = 1");
    Await.untilPasses(() -> assertThat(balance(reader, 1)).isEqualTo(7));
    standby.applyLog(true);

    Await.untilPasses(() -> assertThat(source(reader, 1)).isOne());
    try (AutoCloseable paused = standby.pause()) {
      assertThat(source(reader, 1)).isZero();
    }

    reader.connection().setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    reader.connection().setAutoCommit(false);
    Await.untilPasses(
        () -> {
          reader.connection().commit();
          assertThat(source(reader, 1)).isOne();
        });
    standby.kill();
    assertThat(source(reader, 1)).as("in the middle of a transaction").isZero();
    assertThat(reader.count("accounts")).isEqualTo(Bank.ACCOUNTS);
    reader.connection().commit();
    Client later = resources.connect(backend, url + "&sherd.maxGatherRows=999999");
    later.connection().setReadOnly(true);
    assertThat(balance(later, 1)).isEqualTo(7);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void locksGoToThePrimaryAndAStandbyAloneCanAggregate(Backend chosen) throws Exception {
    open(chosen, "");
    writer.script(
        "CREATE UNLOGGED TABLE fleeting (id int) DISTRIBUTED BY SINGLE\nCREATE TABLE wide (id int PRIMARY KEY, kind int)");
    writer.execute("INSERT INTO wide" + Sql.values(1, 900, id -> id + ", " + id % 450));
    Client reader = reader();
    assertThat(reader.count("fleeting")).isZero();

    reader.connection().setAutoCommit(false);
    reader.execute("SET LOCAL app.tenant = 'a'");
    assertThat(reader.lines("SELECT current_setting('app.tenant') FROM accounts"))
        .containsOnly("a");
    reader.rows("SELECT pg_advisory_xact_lock(5)");
    assertThat(writer.lines("SELECT pg_try_advisory_xact_lock(5)::text")).containsExactly("false");
    reader.connection().commit();
    reader.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    Await.untilPasses(
        () -> {
          reader.connection().commit();
          assertThat(reader.numbers("SELECT " + isReplica() + " FROM accounts")).containsOnly(1L);
        });
    assertThatThrownBy(() -> reader.rows("SELECT pg_advisory_xact_lock(5)"))
        .hasMessageContaining("on a replica");
    reader.connection().rollback();
    reader.connection().setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
    assertThat(source(reader, 1)).isZero();

    Client direct = resources.connect(backend, onStandby);
    assertThat(direct.count("wide")).isEqualTo(900);
    assertThat(direct.numbers("SELECT count(*) FROM wide GROUP BY kind"))
        .hasSize(450)
        .containsOnly(2L);
    assertThat(direct.number("SELECT count(*) FROM wide a JOIN wide b ON a.kind = b.id"))
        .isEqualTo(898);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aReplicaThatIsAheadOfAPromotedStandbyIsNotRead(Backend chosen) throws Exception {
    open(chosen, "");
    Server promoted = resources.add(primary.standby());
    promoted.promote();
    writer.execute("UPDATE accounts SET balance = 7");
    primary.admin().execute("CREATE TABLE filler AS SELECT generate_series(1, 100000)");
    Client old = reader();
    Await.untilPasses(() -> assertThat(balance(old, 1)).isEqualTo(7));

    Client reader = resources.connect(backend, url.replace(primary.address(), promoted.address()));
    reader.connection().setReadOnly(true);
    assertThat(reader.numbers("SELECT balance FROM accounts")).containsOnly(100L);
    assertThat(balance(reader, 1)).isEqualTo(100);
  }
}
