package dev.sherd;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import dev.sherd.testing.Work;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/** What Sherd leaves unsent on PostgreSQL, and that nothing is lost by it. */
class RoundTripsTest {
  private static final String TABLES =
"""
CREATE TABLE people (id int PRIMARY KEY, name varchar(9), wage numeric(6, 2))
CREATE TABLE balances (id int PRIMARY KEY, amount int)
INSERT INTO people SELECT n, 'p' || n, n FROM generate_series(1, 20) AS n
INSERT INTO balances SELECT id, 0 FROM people
""";

  /**
   * What this thread and Sherd's workers send meanwhile. A commit with nothing to end is not sent.
   */
  private static List<String> sent(Interceptor driver, Client client, Work<?> work)
      throws Exception {
    List<String> sent = new CopyOnWriteArrayList<>();
    driver.set(
        (call, proceed) -> {
          boolean idle =
              call.connection().unwrap(BaseConnection.class).getTransactionState()
                  == TransactionState.IDLE;
          if (!Thread.currentThread().getName().equals("sherd-background")
              && !call.sql().contains("sherd_shard")
              && !(idle && call.sql().matches("COMMIT|ROLLBACK"))) {
            sent.add(call.sql());
          }
          return proceed.call();
        });
    work.on(client.connection());
    driver.clear();
    return sent;
  }

  @OnEachBackend(only = POSTGRESQL)
  void aScatterSendsNoCommitAndIgnoresOtherTablesCommits(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = cluster.sherd();
      client.script(TABLES);
      String search = "SELECT id FROM people WHERE name = 'p7'";
      // A query that is slow, as a first run can be, takes snapshots on other connections.
      Await.untilPasses(
          () -> {
            client.execute("UPDATE balances SET amount = amount + 1");
            client.connection().setAutoCommit(false);
            List<String> sent =
                sent(
                    driver,
                    client,
                    connection -> {
                      assertThat(client.numbers(search)).containsExactly(7L);
                      connection.setAutoCommit(true);
                      return true;
                    });
            assertThat(sent).hasSize(4);
          });
      cluster.disconnect();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aReaderSendsNoRollback(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = cluster.sherd();
      client.script(TABLES);
      client.connection().setAutoCommit(false);
      Work<Boolean> rollback =
          connection -> {
            connection.rollback();
            return true;
          };
      assertThat(client.numbers("SELECT id FROM people WHERE id = 7")).containsExactly(7L);
      assertThat(sent(driver, client, rollback)).noneMatch(sql -> sql.contains("ROLLBACK"));

      client.numbers("SELECT id FROM people WHERE id = 7 FOR UPDATE");
      assertThat(sent(driver, client, rollback)).containsExactly("ROLLBACK");
      cluster.disconnect();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aPlainTablesStatementCarriesWhatMustPrecedeIt(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      twin.script(TABLES);
      twin.create("CREATE TABLE notes (id serial PRIMARY KEY, n int)", "DISTRIBUTED BY SINGLE");
      twin.execute("INSERT INTO notes (n) VALUES (1)");
      String elsewhere = "SELECT * FROM people WHERE id = " + twin.cluster().keyOn(1);
      twin.begin();
      twin.query(elsewhere);
      assertThat(sent(driver, twin.sherd(), connection -> twin.query("SELECT * FROM notes")))
          .filteredOn(sql -> sql.contains("pg_prepared_xact"))
          .singleElement()
          .asString()
          .endsWith("FROM notes");
      twin.query(elsewhere);
      assertThat(sent(driver, twin.sherd(), connection -> twin.execute("UPDATE notes SET n = 2")))
          .filteredOn(sql -> sql.contains("pg_prepared_xact"))
          .singleElement()
          .asString()
          .endsWith("n = 2");
      twin.query(elsewhere);
      twin.query("UPDATE notes SET n = 3 RETURNING *");
      twin.commit();

      // The rollback that this leaves waiting must not come after the insert.
      twin.begin();
      twin.query("SELECT * FROM people WHERE id = " + twin.cluster().keyOn(0));
      twin.rollback();
      twin.begin();
      twin.same(
          connection -> {
            try (PreparedStatement insert =
                connection.prepareStatement(
                    "INSERT INTO notes (n) VALUES (4)", Statement.RETURN_GENERATED_KEYS)) {
              return insert.executeUpdate();
            }
          });
      twin.commit();
      twin.assertSameTables();
      twin.cluster().disconnect();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aJoinByACompositeKeyAsksOneShardForItsRow(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      twin.script(TABLES);
      twin.create(
          "CREATE TABLE desks (name varchar(9), wage numeric(6, 2), room int, PRIMARY KEY (name, wage))",
          "DISTRIBUTED BY HASH(name, wage)");
      twin.execute(
          "INSERT INTO desks SELECT a.name, b.wage, a.id * 100 + b.id FROM people a, people b");
      String join =
          "SELECT room FROM people p JOIN desks d ON d.name = p.name AND d.wage = p.wage WHERE p.id ";
      for (String few : List.of("= 7", "< 9", "= 0", "> 0")) {
        twin.query(join + few);
      }
      assertThat(sent(driver, twin.sherd(), connection -> twin.query(join + "= 7")))
          .filteredOn(sql -> sql.contains("desks__g") && !sql.contains("people__g"))
          .hasSize(1);
      twin.cluster().disconnect();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aReadOutsideTheTransactionStillBelongsToIt(Twin twin) throws Exception {
    twin.script(TABLES);
    int first = twin.cluster().keyOn(0);
    int second = twin.cluster().keyOn(1);
    twin.begin();
    twin.query("SELECT * FROM people WHERE id = ?", first);
    twin.query("SELECT * FROM people WHERE id = ?", second);
    twin.query("SELECT * FROM balances WHERE id = ?", twin.cluster().keyOn(2));
    Client other = twin.cluster().connect();
    other.connection().setAutoCommit(false);
    assertThat(assertRefused(() -> other.execute("LOCK TABLE balances NOWAIT")).getSQLState())
        .isEqualTo("55P03");
    other.connection().rollback();
    twin.execute("UPDATE people SET name = 'new' WHERE id = ?", second);
    twin.query("SELECT name FROM people");
    twin.fails("SELECT 1 / (id - id) FROM people WHERE id = " + twin.cluster().keyOn(3));
    twin.fails("SELECT * FROM people WHERE id = " + first);
    twin.rollback();
  }

  @OnEachBackend(only = POSTGRESQL)
  void aFewRowsAreGatheredWithoutATable(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      twin.script(TABLES);
      for (String query :
          List.of(
              "SELECT name, max(wage), avg(wage) FROM people GROUP BY name ORDER BY 1",
              "WITH some_people AS (SELECT * FROM people) SELECT a.name, a.wage, b.id FROM some_people a LEFT JOIN balances b ON b.amount + 3 = a.id ORDER BY 1, 3")) {
        assertThat(sent(driver, twin.sherd(), connection -> twin.ordered(query)))
            .noneMatch(sql -> sql.contains("CREATE"));
        twin.same(
            connection -> {
              try (Statement statement = connection.createStatement()) {
                ResultSetMetaData columns = statement.executeQuery(query).getMetaData();
                return List.of(
                    columns.getPrecision(1), columns.getPrecision(2), columns.getScale(2));
              }
            });
      }
      twin.cluster().disconnect();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aParentIsLookedUpOnceInATransaction(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      twin.script(TABLES);
      twin.execute("CREATE UNIQUE INDEX one_name ON people (name)");
      twin.create(
          "CREATE TABLE pets (id int PRIMARY KEY, owner int REFERENCES people)",
          "DISTRIBUTED BY HASH(id)");
      twin.begin();
      twin.execute("INSERT INTO people VALUES (50)");
      Work<?> inserts =
          connection -> {
            for (int id = 0; id < 10; id++) {
              twin.execute("INSERT INTO pets VALUES (?, ?)", id, id % 2 == 0 ? 50 : 1);
            }
            return true;
          };
      assertThat(sent(driver, twin.sherd(), inserts))
          .filteredOn(sql -> sql.contains("people__g"))
          .hasSize(1);
      twin.commit();
      twin.cluster().disconnect();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aParentThatTheTransactionHasLockedIsNotLookedUp(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      twin.script(TABLES);
      twin.create(
          "CREATE TABLE pets (id int PRIMARY KEY, owner int REFERENCES people)",
          "DISTRIBUTED BY HASH(id)");
      int written = twin.cluster().keyOn(1);
      int read = twin.cluster().keyOn(2);
      String insert = "INSERT INTO pets VALUES (?, ?)";
      twin.begin();
      twin.execute("UPDATE balances SET amount = 1 WHERE id = ?", written);
      twin.query("SELECT name FROM people WHERE id = ? FOR UPDATE", written);
      twin.query("SELECT name FROM people WHERE id = ? FOR UPDATE", read);
      assertThat(sent(driver, twin.sherd(), unused -> twin.execute(insert, written, written)))
          .noneMatch(sql -> sql.contains("people__g"));
      // The look-up makes that shard take part in the commit.
      assertThat(sent(driver, twin.sherd(), unused -> twin.execute(insert, 1000 + written, read)))
          .anyMatch(sql -> sql.contains("people__g"));
      twin.execute("UPDATE people SET wage = 1 WHERE id = ?", 20);
      assertThat(sent(driver, twin.sherd(), unused -> twin.execute(insert, 20, 20)))
          .noneMatch(sql -> sql.contains("people__g"));
      twin.commit();
      twin.cluster().disconnect();
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aLockThatFoundNoRowOrIsGoneVouchesForNoParent(Twin twin) throws Exception {
    twin.create("CREATE TABLE people (id int PRIMARY KEY, n int)", "DISTRIBUTED BY HASH(id)");
    twin.create(
        "CREATE TABLE pets (id int PRIMARY KEY, owner int, FOREIGN KEY (owner) REFERENCES people (id))",
        "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO people VALUES (1, 0)");
    for (String before :
        List.of(
            "UPDATE people SET n = 1 WHERE id = 2",
            "UPDATE people SET n = 1 WHERE id = 2 OR id = 1",
            "SELECT n FROM people WHERE id = 2 FOR UPDATE",
            twin.backend().isPostgres()
                ? ""
                : "SELECT count(*) FROM people WHERE id = 2 FOR UPDATE",
            "INSERT INTO people VALUES (2, 0)\nUPDATE people SET id = 3 WHERE id = 2",
            "INSERT INTO people VALUES (2, 0)\nUPDATE people SET n = 1 WHERE id = 2\nDELETE FROM people WHERE n = 1",
            "SAVEPOINT s\nINSERT INTO people VALUES (2, 0)\nUPDATE people SET n = 1 WHERE id = 2\nROLLBACK TO SAVEPOINT s")) {
      twin.begin();
      twin.execute("UPDATE people SET n = 0");
      for (String sql : before.lines().toList()) {
        Object[] key = sql.contains("id = 2") ? new Object[] {2} : new Object[0];
        String bound = sql.replace("id = 2", "id = ?");
        var unused = sql.startsWith("SELECT") ? twin.query(bound, key) : twin.execute(bound, key);
      }
      twin.fails("INSERT INTO pets VALUES (1, ?)", 2);
      twin.rollback();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aReleaseThatHasNotBeenSentLeavesTheRightSavepoints(Twin twin) throws SQLException {
    twin.script(TABLES);
    twin.begin();
    twin.script(
        """
        SAVEPOINT a
        UPDATE balances SET amount = 1
        SAVEPOINT b
        UPDATE balances SET amount = 2
        RELEASE SAVEPOINT b
        SAVEPOINT c
        UPDATE balances SET amount = 3 WHERE id = 1
        ROLLBACK TO SAVEPOINT c
        """);
    twin.execute("RELEASE SAVEPOINT c");
    twin.execute("ROLLBACK TO SAVEPOINT a");
    twin.assertSameTables();
    twin.execute("UPDATE balances SET amount = 4");
    twin.execute("RELEASE SAVEPOINT a");
    twin.commit();
  }

  @OnEachBackend(only = POSTGRESQL)
  void aShardGetsANewTablesStatementsTogether(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = cluster.sherd();
      Work<?> create =
          connection -> client.execute("CREATE TABLE t (id int PRIMARY KEY, n int) -- new");
      // The trial on shard 0, and one for each shard.
      assertThat(sent(driver, client, create))
          .filteredOn(sql -> sql.startsWith("CREATE TABLE"))
          .hasSize(5);
      client.execute("INSERT INTO t" + Sql.values(1, 20, i -> i + ", 1"));
      assertThat(client.count("t")).isEqualTo(20);
      cluster.disconnect();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void slowShardsThatWereOnlyReadCommitSideBySide(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = cluster.sherd();
      client.script(TABLES);
      // The first commit shows that they are slow.
      Await.untilPasses(
          () -> {
            client.script("BEGIN ISOLATION LEVEL REPEATABLE READ\nSELECT * FROM people");
            CountDownLatch all = new CountDownLatch(4);
            AtomicInteger met = new AtomicInteger();
            driver.set(
                (call, proceed) -> {
                  if (call.sql().equals("COMMIT")
                      && !Thread.currentThread().getName().equals("sherd-background")) {
                    all.countDown();
                    met.addAndGet(all.await(300, TimeUnit.MILLISECONDS) ? 1 : 0);
                  }
                  return proceed.call();
                });
            client.execute("COMMIT");
            driver.clear();
            assertThat(met.get()).isGreaterThanOrEqualTo(4);
          });
      cluster.disconnect();
    }
  }

  @OnEachBackend
  void aSnapshotVouchesOnlyForThePartitionsThatRoutingSaw(Cluster cluster) throws Exception {
    Client client = cluster.sherd();
    client.execute(
        "CREATE TABLE visits (id int, d int NOT NULL) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)");
    Client other = cluster.connectAsAnotherJvm();
    // It reads the shards twice, and so from snapshots.
    String pairs = "SELECT count(*) FROM visits a JOIN visits b ON b.d <> a.d + b.id + 100";
    for (int day = 1; day <= 8; day++) {
      other.execute("INSERT INTO visits VALUES (?, ?)", day, day);
      assertThat(client.number(pairs)).isEqualTo((long) day * day);
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aScatterAsksForNewPartitionsInItsOwnRoundTrip(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = cluster.sherd();
      client.execute(
          "CREATE TABLE visits (id int, d int NOT NULL) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)");
      client.execute("INSERT INTO visits" + Sql.values(1, 20, i -> i + ", 0"));
      Client other = cluster.connectAsAnotherJvm();
      String all = "SELECT id FROM visits";
      for (int day = 1; day <= 8; day++) {
        other.execute("INSERT INTO visits VALUES (?, ?)", day, day);
        assertThat(client.numbers(all)).hasSize(20 + day);
      }
      Thread caller = Thread.currentThread();
      // A shard whose lease has run out is asked first.
      Await.untilPasses(
          () -> {
            List<String> alone = new CopyOnWriteArrayList<>();
            driver.set(
                (call, proceed) -> {
                  if (Thread.currentThread().equals(caller) && !call.sql().contains("visits__g")) {
                    alone.add(call.sql());
                  }
                  return proceed.call();
                });
            assertThat(client.numbers(all)).hasSize(28);
            assertThat(alone).noneMatch(sql -> sql.contains("sherd_shard"));
          });
      driver.clear();
      cluster.disconnect();
    }
  }
}
