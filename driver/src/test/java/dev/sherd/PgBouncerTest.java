package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Bank;
import dev.sherd.testing.Client;
import dev.sherd.testing.Databases;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.PgBouncer;
import dev.sherd.testing.Resources;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CyclicBarrier;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Behind PgBouncer in transaction mode. */
class PgBouncerTest {
  @RegisterExtension final Resources resources = new Resources();
  @TempDir Path folder;

  private Databases databases;
  private PgBouncer pooler;
  private String url;

  private Client open(Backend backend) throws Exception {
    databases = resources.add(backend.createDatabases(4));
    pooler = resources.add(new PgBouncer(databases, 8));
    url =
        pooler.through(databases.sherdUrl("{0..2}"))
            + "&sherd.admin=true&sherd.deadlockTimeout=PT0.3S";
    return resources.connect(backend, url);
  }

  /** Looks at every session that the pooler has, by holding them all at once. */
  private void assertNothingIsLeft(Backend backend) throws Exception {
    for (int shard = 0; shard < 3; shard++) {
      List<Client> holders = new ArrayList<>();
      while (holders.size() < 8) {
        Client holder =
            resources.connect(
                backend, pooler.through(databases.url(shard)) + "&prepareThreshold=0");
        holders.add(holder);
        holder.connection().setAutoCommit(false);
        assertThat(
                holder.lines(
                    """
            SELECT name FROM pg_settings WHERE source = 'session' AND name !~ '^transaction_' AND name NOT IN ('application_name', 'TimeZone', 'DateStyle', 'client_encoding')
            UNION ALL SELECT 'tenant' WHERE current_setting('app.tenant', true) <> ''
            UNION ALL SELECT 'role' WHERE current_user <> session_user
            UNION ALL SELECT 'lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
            UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
            UNION ALL SELECT statement FROM pg_prepared_statements"""))
            .isEmpty();
      }
      for (Client holder : holders) {
        holder.connection().rollback();
        holder.close();
      }
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void transfersAndMovesWorkAndLeaveNothingInAnySession(Backend backend) throws Exception {
    Client client = open(backend);
    Bank.create(client);
    client.execute(
        "CREATE TABLE events (id int, kind int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(kind)");
    client.execute("INSERT INTO events" + Sql.values(1, 900, id -> id + ", " + id % 3));
    Set<Long> receipts;
    try (Bank bank = new Bank(url, 2)) {
      bank.await(20);
      for (int i = 0; i < 20; i++) {
        assertThat(client.number("SELECT sum(balance) FROM accounts")).isEqualTo(Bank.TOTAL);
        assertThat(client.lines("SHOW lock_timeout")).containsExactly("0");
      }
      client.script(
          "ALTER CLUSTER ADD SHARD '"
              + pooler.through(databases.url(3))
              + "'\nALTER CLUSTER REBALANCE");
      receipts = bank.await(20);
      assertThat(bank.errors()).allMatch(error -> error.startsWith("40"));
    }
    Bank.audit(client, receipts);
    client.execute("CREATE INDEX CONCURRENTLY by_amount ON transfers (amount)");
    assertThat(client.number("SELECT count(*) FROM events a JOIN events b ON a.id = b.id + 1"))
        .isEqualTo(899);
    client.connection().setAutoCommit(false);
    for (int i = 0; i < 8; i++) {
      try (PreparedStatement query =
          client.connection().prepareStatement("SELECT id FROM events ORDER BY id")) {
        query.setFetchSize(50);
        assertThat(Rows.of(query.executeQuery()).values()).hasSize(900);
      }
      client.connection().commit();
    }
    Tool.run(0, "check", url);
    assertThat(Tool.run(backend, 1, "backup", url, folder)).contains("pooler");
    assertNothingIsLeft(backend);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aConnectionKeepsItsSettingsAndNoOtherGetsThem(Backend backend) throws Exception {
    Client client = open(backend);
    Client other = resources.connect(backend, url);
    String role = "clerk_" + UUID.randomUUID().toString().substring(0, 8);
    resources
        .connect(backend, databases.adminUrl(0))
        .script("CREATE ROLE " + role + "\nGRANT " + role + " TO tester");
    client.script(
        """
        CREATE SCHEMA "Shop"
        CREATE TABLE "Shop".notes (id int PRIMARY KEY, tenant text)
        ALTER TABLE "Shop".notes ENABLE ROW LEVEL SECURITY
        CREATE POLICY own ON "Shop".notes USING (tenant = current_setting('app.tenant'))
        GRANT USAGE ON SCHEMA "Shop" TO %1$s
        GRANT ALL ON "Shop".notes TO %1$s
        INSERT INTO "Shop".notes VALUES (100, 'b'), (101, 'b')
        SELECT set_config('search_path', '"Shop", public', false)
        SET app.tenant = 'a'
        SET ROLE %1$s
        """
            .formatted(role));
    client.execute("INSERT INTO notes" + Sql.values(1, 20, id -> id + ", 'a'"));
    assertThat(client.count("notes")).isEqualTo(20);
    assertThat(other.number("SELECT count(*) FROM \"Shop\".notes")).isEqualTo(22);
    assertThatThrownBy(() -> client.execute("SET work_mem = 'much'"))
        .hasMessageContaining("work_mem");
    assertNothingIsLeft(backend);

    client.script("BEGIN\nSET app.tenant = 'b'\nROLLBACK");
    assertThat(client.count("notes")).isEqualTo(20);
    client.script(
        "BEGIN\nSET app.tenant = 'b'\nSET statement_timeout = '9s'\nDELETE FROM notes WHERE id = 100\nCOMMIT");
    assertThat(client.count("notes")).isEqualTo(1);
    assertThat(client.lines("SHOW statement_timeout")).containsExactly("9s");
    client.script("RESET statement_timeout\nRESET ROLE");
    assertThat(client.lines("SHOW statement_timeout")).containsExactly("0");
    assertThat(client.count("notes")).isEqualTo(21);

    client.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    client.connection().setAutoCommit(false);
    assertThat(client.count("notes")).isEqualTo(21);
    other.execute("DELETE FROM \"Shop\".notes");
    assertThat(client.count("notes")).isEqualTo(21);
    client.connection().setAutoCommit(true);
    client.script("SET default_transaction_isolation = 'serializable'\nRESET ALL");
    assertThatThrownBy(() -> client.count("notes")).hasMessageContaining("notes");
    assertNothingIsLeft(backend);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aDeadlockAcrossShardsEnds(Backend backend) throws Exception {
    Client client = open(backend);
    Bank.create(client);
    int[] ends = Bank.apart(client);
    CyclicBarrier both = new CyclicBarrier(2);
    List<String> outcomes =
        Threads.run(
            2,
            i ->
                () -> {
                  Client teller = resources.connect(backend, url);
                  teller.execute("BEGIN");
                  teller.execute("UPDATE accounts SET balance = 0 WHERE id = ?", ends[i]);
                  both.await();
                  try {
                    teller.execute("UPDATE accounts SET balance = 0 WHERE id = ?", ends[1 - i]);
                    teller.execute("COMMIT");
                    return "committed";
                  } catch (SQLException e) {
                    return e.getSQLState();
                  }
                });
    assertThat(outcomes).containsExactlyInAnyOrder("committed", "40001");
  }
}
