package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Bank;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Databases;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.PostgresServer;
import dev.sherd.testing.Resources;
import dev.sherd.testing.Rows;
import java.sql.DriverManager;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** ALTER CLUSTER CREATE RESTORE POINT. */
@Tag("stress")
class RestorePointTest {
  private static final String CREATE = "ALTER CLUSTER CREATE RESTORE POINT 'before release'";

  @RegisterExtension final Resources resources = new Resources();

  @OnEachBackend(only = Backend.POSTGRESQL)
  void serversThatRecoverToItHaveEachTransferWholeOrNotAtAll(Backend backend) throws Exception {
    PostgresServer even = (PostgresServer) resources.server(backend).withLog();
    PostgresServer odd = (PostgresServer) resources.server(backend).withLog();
    Databases two = even.create(2);
    String url =
        Databases.clusterOf(List.of(two.url(0), odd.create(1).url(0), two.url(1)))
            + "&sherd.admin=true";
    Client client = resources.connect(backend, url);
    Bank.create(client);
    PostgresServer evenCopy = resources.add(even.baseBackup());
    PostgresServer oddCopy = resources.add(odd.baseBackup());
    assertThatThrownBy(() -> client.rows(CREATE)).hasMessageContaining("pg_create_restore_point");
    for (String database :
        List.of(two.adminUrl(0), two.adminUrl(0).replace(even.address(), odd.address()))) {
      resources
          .connect(backend, database)
          .execute("GRANT EXECUTE ON FUNCTION pg_create_restore_point TO PUBLIC");
    }

    Set<Long> earlier;
    Set<Long> later;
    try (Bank bank = new Bank(url, 3)) {
      earlier = bank.await(30);
      Rows point = client.rows(CREATE);
      assertThat(point.column("shard_id")).containsExactly("0", "1", "2");
      assertThat(point.column("log_position").get(2))
          .isEqualTo(point.column("log_position").get(0));
      later = bank.await(30);
    }
    evenCopy.recoverTo("before release", even);
    oddCopy.recoverTo("before release", odd);
    client.close();
    assertThatThrownBy(
            () ->
                DriverManager.getConnection(url.replace(odd.address(), oddCopy.address())).close())
        .hasMessageContainingAll("Shard 1", "gone back in time");

    String recovered =
        url.replace(even.address(), evenCopy.address()).replace(odd.address(), oddCopy.address());
    assertThat(evenCopy.admin().lines(backend.preparedBranches())).isEmpty();
    assertThat(oddCopy.admin().lines(backend.preparedBranches())).isEmpty();
    assertThat(Tool.run(0, "check", recovered)).doesNotContain("WARNING");
    Client copy = resources.connect(backend, recovered);
    Bank.audit(copy, earlier);
    assertThat(copy.count("transfers")).isLessThan(later.size());
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void itGivesThePositionInTheBinaryLog(Backend backend) throws Exception {
    Databases shards = resources.server(backend).withLog().create(2);
    String url = shards.sherdUrl("{0..1}").replace("tester", "keeper") + "&sherd.admin=true";
    Client client = resources.connect(backend, url);
    List<String> first = client.rows(CREATE).column("log_position");
    client.execute("CREATE TABLE t (id int PRIMARY KEY)");
    assertThat(first)
        .hasSize(2)
        .containsOnly(first.get(0))
        .allMatch(position -> position.matches("log\\.\\d+:\\d+"));
    assertThat(client.rows(CREATE).column("log_position")).doesNotContain(first.get(0));
  }

  @OnEachBackend
  void itIsRefusedWhereItCannotWork(Cluster cluster) throws Exception {
    cluster.withShards(2).refusesWith("0A000", CREATE, "sherd.admin");
    Client admin = cluster.connect("sherd.admin=true");
    if (cluster.backend() == Backend.SQLITE) {
      assertThatThrownBy(() -> admin.rows(CREATE)).hasMessageContaining("no log");
    }
    admin.script("CREATE TABLE t (id int PRIMARY KEY)\nBEGIN\nINSERT INTO t VALUES (1)");
    assertThatThrownBy(() -> admin.rows(CREATE)).hasMessageContaining("Commit first");
    admin.execute("ROLLBACK");
  }
}
