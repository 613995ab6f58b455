package dev.sherd.schemas;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Workers claim jobs, and lock rows through joins. */
class QueuesTest {
  private static final String NEXT =
      "FROM job WHERE worker IS NULL ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED";

  private static void fill(Client sherd) throws SQLException {
    sherd.execute("CREATE TABLE job (id int PRIMARY KEY, owner int, worker int)");
    sherd.execute("CREATE TABLE owner (id int PRIMARY KEY, name varchar(10))");
    sherd.execute("INSERT INTO job" + Sql.values(1, 40, i -> i + ", " + (i % 3 + 1) + ", NULL"));
    sherd.execute("INSERT INTO owner VALUES (1, 'a'), (2, 'b'), (3, 'c')");
  }

  private static List<String> claims(Backend backend) {
    return backend.isPostgres()
        ? List.of(
            "UPDATE job SET worker = ? WHERE id IN (SELECT id " + NEXT + ")",
            "UPDATE job j SET worker = ? WHERE (j.id, j.owner) IN (SELECT id, owner " + NEXT + ")",
            "WITH next AS (SELECT id "
                + NEXT
                + ") UPDATE job SET worker = ? FROM next WHERE job.id = next.id",
            "UPDATE job SET worker = ? WHERE id = (SELECT id " + NEXT.replace('2', '1') + ")")
        : List.of("UPDATE job JOIN (SELECT id " + NEXT + ") next USING (id) SET worker = ?");
  }

  @OnEachBackend(except = SQLITE)
  void aClaimSkipsWhatOthersHold(Cluster cluster) throws Exception {
    fill(cluster.sherd());
    List<Client> workers = new ArrayList<>();
    List<String> claims = claims(cluster.backend());
    for (String claim : Stream.concat(claims.subList(0, 1).stream(), claims.stream()).toList()) {
      Client worker = cluster.connect();
      worker.connection().setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      worker.connection().setAutoCommit(false);
      assertThat(worker.execute(claim, workers.size())).as(claim).isPositive();
      workers.add(worker);
    }
    for (Client worker : workers) {
      worker.connection().commit();
    }
    assertThat(cluster.sherd().numbers("SELECT worker FROM job WHERE worker >= 0 ORDER BY id"))
        .isEqualTo(
            cluster.backend().isPostgres()
                ? List.of(0L, 0L, 1L, 1L, 2L, 2L, 3L, 3L, 4L)
                : List.of(0L, 0L, 1L, 1L));

    cluster.sherd().execute("UPDATE job SET worker = 9");
    for (String claim : claims) {
      assertThat(cluster.sherd().execute(claim, 1)).as(claim).isZero();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void racingWorkersTakeEachJobOnce(Cluster cluster) throws Exception {
    fill(cluster.sherd());
    List<Long> taken = Collections.synchronizedList(new ArrayList<>());
    Threads.run(
        3,
        i ->
            () -> {
              Client worker = cluster.connect();
              String claim = "DELETE FROM job WHERE id IN (SELECT id " + NEXT + ") RETURNING id";
              int claims = 0;
              while (taken.addAll(worker.numbers(claim))) {
                claims++;
              }
              return claims;
            });
    assertThat(taken).hasSize(40).doesNotHaveDuplicates();
  }

  @OnEachBackend(except = SQLITE)
  void aJoinLocksTheRowsOfBothTables(Cluster cluster) throws Exception {
    Client holder = cluster.sherd();
    Client other = cluster.connect();
    fill(holder);
    holder.connection().setAutoCommit(false);
    assertThat(holder.count("owner")).isEqualTo(3);
    other.execute("UPDATE owner SET name = 'new' WHERE id = 2");

    assertThat(
            holder.lines(
                "SELECT j.id, o.name FROM job j JOIN owner o ON o.id = j.owner WHERE j.id = ? FOR UPDATE",
                4))
        .containsExactly("4|new");
    assertThat(other.numbers("SELECT id FROM owner FOR UPDATE SKIP LOCKED"))
        .containsExactlyInAnyOrder(1L, 3L);
    assertThat(other.numbers("SELECT id FROM job FOR UPDATE SKIP LOCKED"))
        .hasSize(39)
        .doesNotContain(4L);
  }

  @OnEachBackend(only = POSTGRESQL)
  void aJoinLocksOnlyWhatItReturns(Cluster cluster) throws Exception {
    fill(cluster.sherd());
    String query =
        "SELECT j.id AS n, o.name FROM job j JOIN owner o ON o.id = j.owner WHERE o.name = 'b' OR j.id = 2"
            + " ORDER BY n FETCH FIRST 2 ROWS ONLY FOR NO KEY UPDATE OF j SKIP LOCKED";
    List<Long> seen = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      Client worker = cluster.connect();
      worker.connection().setAutoCommit(false);
      seen.addAll(worker.numbers(query));
    }
    assertThat(seen).containsExactly(1L, 2L, 4L, 7L);
    assertThat(cluster.sherd().numbers("SELECT id FROM job FOR UPDATE SKIP LOCKED")).hasSize(36);
    assertThat(cluster.sherd().numbers("SELECT id FROM owner FOR UPDATE SKIP LOCKED")).hasSize(3);
    cluster.disconnect();
  }

  @OnEachBackend(except = SQLITE)
  void aLockThroughAJoinLosesNoUpdate(Cluster cluster) throws Exception {
    fill(cluster.sherd());
    cluster.sherd().execute("UPDATE job SET worker = 0");
    Threads.run(
        2,
        i ->
            () -> {
              Client worker = cluster.connect();
              worker.connection().setAutoCommit(false);
              for (int round = 0; round < 10; round++) {
                long old =
                    worker.number(
                        "SELECT j.worker FROM job j JOIN owner o ON o.id = j.owner WHERE j.id = 4 FOR UPDATE");
                worker.execute("UPDATE job SET worker = ? WHERE id = 4", old + 1);
                worker.connection().commit();
              }
              return true;
            });
    assertThat(cluster.sherd().number("SELECT worker FROM job WHERE id = 4")).isEqualTo(20);
  }

  @OnEachBackend(only = POSTGRESQL)
  void aTableLockCoversEveryShard(Cluster cluster) throws Exception {
    fill(cluster.sherd());
    cluster.sherd().execute("CREATE TABLE own (n int) DISTRIBUTED BY SINGLE");
    cluster.refusesWith("25P01", "LOCK TABLE job");
    Threads.run(
        3,
        i ->
            () -> {
              Client worker = cluster.connect();
              worker.connection().setAutoCommit(false);
              for (int round = 0; round < 6; round++) {
                worker.execute("LOCK TABLE job, own IN SHARE ROW EXCLUSIVE MODE");
                long next = worker.number("SELECT max(id) + 1 FROM job");
                worker.execute("INSERT INTO job (id) VALUES (?)", next);
                worker.connection().commit();
              }
              return true;
            });
    assertThat(cluster.sherd().number("SELECT max(id) FROM job")).isEqualTo(58);

    Client other = cluster.connect();
    other.execute("SET lock_timeout = '20ms'");
    cluster.sherd().connection().setAutoCommit(false);
    cluster.sherd().execute("LOCK job IN SHARE MODE");
    assertThatThrownBy(() -> other.execute("DELETE FROM job WHERE id = ?", cluster.keyOn(3)))
        .hasMessageContaining("lock timeout");
    cluster.sherd().connection().commit();
  }
}
