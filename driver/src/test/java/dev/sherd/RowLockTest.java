package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Locking clauses hold the rows that they return, as on one server. */
class RowLockTest {
  private static void createJobs(Twin twin, String partitioning) throws SQLException {
    twin.create(
        "CREATE TABLE job (id int, p int, n int, PRIMARY KEY (id, p))",
        "DISTRIBUTED BY HASH(id) " + partitioning);
    twin.execute("INSERT INTO job" + Sql.values(0, 23, i -> i / 3 + ", " + i % 3 + ", 0"));
  }

  @OnEachBackend(except = SQLITE)
  void eachClauseLocksOnEveryShard(Twin twin) throws SQLException {
    createJobs(twin, "");
    assertEachClauseLocks(twin);
  }

  @OnEachBackend(except = SQLITE)
  void eachClauseLocksInEveryPartition(Twin twin) throws SQLException {
    createJobs(twin, "PARTITION BY VALUE(p)");
    assertEachClauseLocks(twin);
  }

  private static void assertEachClauseLocks(Twin twin) throws SQLException {
    Client other = twin.cluster().connect();
    Faults.checkEach(
        Sql.lines(
            twin.backend(),
            """
            SELECT id, p FROM job WHERE id = 3 AND p = 1 FOR UPDATE
            SELECT id, p FROM job WHERE id = 3 FOR UPDATE NOWAIT
            SELECT id, p FROM job FOR UPDATE
            SELECT id, p FROM job WHERE p > 0 ORDER BY id, p LIMIT 5 FOR UPDATE
            [postgresql] SELECT j.id, j.p FROM job j WHERE j.id IN (1, 2, 3) FOR NO KEY UPDATE OF j
            [postgresql mysql] SELECT id, p FROM job WHERE id = 3 FOR SHARE OF job
            [mariadb] SELECT id, p FROM job WHERE id = 3 FOR UPDATE WAIT 2
            [mariadb mysql] SELECT id, p FROM job WHERE id IN (1, 2, 3) LOCK IN SHARE MODE
            """),
        sql -> {
          String probe = "SELECT n FROM job WHERE id = ? AND p = ? FOR UPDATE NOWAIT";
          twin.begin();
          try {
            for (List<Object> row : twin.query(sql).values()) {
              SQLException busy =
                  assertThrows(
                      SQLException.class, () -> other.rows(probe, row.toArray()), "lock on " + row);
              assertThat(busy.getMessage()).containsIgnoringCase("lock");
            }
          } finally {
            twin.rollback();
          }
          assertThat(other.lines(probe, 3, 1)).hasSize(1);
        });
  }

  @OnEachBackend(except = SQLITE)
  void skipLockedPassesOverHeldRows(Twin twin) throws SQLException {
    createJobs(twin, "PARTITION BY VALUE(p)");
    try (Client holder = twin.cluster().connect()) {
      holder.connection().setAutoCommit(false);
      holder.rows("SELECT n FROM job WHERE id = 0 AND p = 0 FOR UPDATE");
      holder.rows("SELECT n FROM job WHERE id = 1 AND p = 1 FOR UPDATE");
      assertThat(
              twin.sherd()
                  .lines("SELECT id, p FROM job ORDER BY id, p LIMIT 4 FOR UPDATE SKIP LOCKED"))
          .containsExactly("0|1", "0|2", "1|0", "1|2");
    }
  }

  @OnEachBackend(except = SQLITE)
  void readingForUpdateLosesNoIncrement(Twin twin) throws Exception {
    createJobs(twin, "PARTITION BY VALUE(p)");
    Threads.run(
        3,
        thread ->
            () -> {
              try (Client client = twin.cluster().connect()) {
                client.connection().setAutoCommit(false);
                for (int i = 0; i < 15; i++) {
                  long n = client.numbers("SELECT n FROM job WHERE id = 3 FOR UPDATE").get(0);
                  client.execute("UPDATE job SET n = ? WHERE id = 3", n + 1);
                  client.connection().commit();
                }
              }
              return null;
            });
    twin.plain().execute("UPDATE job SET n = 45 WHERE id = 3");
    twin.assertSameTables();
  }

  @OnEachBackend(except = SQLITE)
  void aLimitLocksOnlyTheRowsThatItReturns(Cluster cluster) throws SQLException {
    for (String layout :
        List.of(
            "PRIMARY KEY) DISTRIBUTED BY HASH(id)",
            "NOT NULL) DISTRIBUTED BY HASH(n) PARTITION BY VALUE(id)")) {
      cluster.sherd().execute("CREATE TABLE queue (n int, id int " + layout);
      cluster.sherd().execute("INSERT INTO queue" + Sql.values(1, 9, i -> i % 4 + ", " + i));
      List<Client> workers = new ArrayList<>();
      List<List<Long>> claimed = new ArrayList<>();
      while (workers.size() < 6) {
        Client worker = cluster.connect();
        worker.connection().setAutoCommit(false);
        String lock = workers.isEmpty() ? " FOR UPDATE" : " FOR UPDATE SKIP LOCKED";
        claimed.add(
            worker.numbers(
                "SELECT id AS next, n FROM queue ORDER BY "
                    + (workers.size() % 2 == 0 ? "next" : "id + 1")
                    + " LIMIT ?"
                    + lock,
                2));
        workers.add(worker);
      }
      assertThat(claimed).hasToString("[[1, 2], [3, 4], [5, 6], [7, 8], [9], []]");
      for (Client worker : workers) {
        worker.close();
      }
      cluster.sherd().execute("DROP TABLE queue");
    }
  }

  @OnEachBackend(except = SQLITE)
  void aLimitedLockingReadGivesOneDatabasesRows(Twin twin) throws SQLException {
    createJobs(twin, "");
    twin.create("CREATE TABLE twice (id int, n int)", "DISTRIBUTED BY HASH(id)");
    twin.execute(
        "INSERT INTO twice" + Sql.values(0, 11, i -> i / 4 + ", " + (i % 4 == 0 ? "NULL" : i % 2)));
    twin.orderedQueries(
        """
        SELECT * FROM job ORDER BY id DESC, p LIMIT 4 OFFSET 5 FOR UPDATE
        SELECT id + p, n FROM job WHERE p = 1 OR id = 2 ORDER BY 1, id LIMIT 30 FOR UPDATE
        SELECT id FROM job WHERE n = 5 ORDER BY id LIMIT 3 FOR UPDATE
        SELECT id FROM job ORDER BY id LIMIT 0 FOR UPDATE
        SELECT id, n FROM twice ORDER BY id, n LIMIT 7 FOR UPDATE
        SELECT j.id, j.p, t.n FROM job j JOIN twice t ON t.id = j.id ORDER BY j.id, j.p, t.n LIMIT 15 FOR UPDATE
        """);
  }
}
