package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Bank;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Relays;
import dev.sherd.testing.Resources;
import dev.sherd.testing.Server;
import dev.sherd.testing.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A host list for each shard, with real replication. */
@Tag("stress")
class FailoverTest {
  @RegisterExtension final Resources resources = new Resources();

  /** Each shard lists its standby first. */
  private static String withHostLists(
      String anyShard, List<Server> primaries, List<Server> standbys) {
    String hosts =
        Stream.of(standbys, primaries)
            .map(
                servers ->
                    servers.stream()
                        .map(Server::address)
                        .collect(Collectors.joining(",", "{", "}")))
            .collect(Collectors.joining(","));
    return anyShard.replaceFirst("jdbc:", "jdbc:sherd:").replaceFirst("//[^/]*", "//" + hosts)
        + "&sherd.deadlockTimeout=PT1S";
  }

  /**
   * Freezes shard 0's primary until it is caught with a branch of shard 1 undecided or unfinished.
   */
  private static void killInTheMiddleOfACommit(
      Bank bank, Server victim, Server holder, Server ofBranches) throws Exception {
    while (true) {
      bank.await(1);
      try (AutoCloseable paused = holder.pause()) {
        // The commits that can still end do so.
        Thread.sleep(50);
        if (ofBranches.admin().lines("SELECT gid FROM pg_prepared_xacts").isEmpty()) {
          continue;
        }
        victim.kill();
        return;
      }
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void promotingASynchronousStandbyLosesNothingThatWasAcknowledged(Backend backend)
      throws Exception {
    List<Server> primaries =
        List.of(resources.server(backend).withLog(), resources.server(backend).withLog());
    List<Server> standbys = new ArrayList<>();
    List<String> shards = new ArrayList<>();
    for (Server primary : primaries) {
      shards.add(primary.create(1).url(0));
      standbys.add(resources.add(primary.standby()));
      primary
          .admin()
          .script("ALTER SYSTEM SET synchronous_standby_names = '*'\nSELECT pg_reload_conf()");
      Await.untilPasses(
          () ->
              assertThat(primary.admin().lines("SELECT sync_state FROM pg_stat_replication"))
                  .containsExactly("sync"));
    }
    String url = withHostLists(shards.get(0), primaries, standbys);
    Client client = resources.connect(backend, url);
    Bank.create(client);

    Set<Long> acknowledged;
    try (Bank bank = new Bank(url, 4)) {
      // Shard 1 has the prepared branches, and shard 0 decides them.
      for (int shard : List.of(1, 0)) {
        bank.await(20);
        killInTheMiddleOfACommit(
            bank,
            primaries.get(shard),
            primaries.get(0),
            shard == 1 ? primaries.get(1) : standbys.get(1));
        standbys.get(shard).promote();
      }
      acknowledged = bank.await(20);
    }
    Await.untilPasses(
        () -> assertThat(standbys.get(1).admin().lines(backend.preparedBranches())).isEmpty());
    Bank.audit(client, acknowledged);
    Tool.run(0, "check", url);
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void theHostThatTakesWritesIsFoundAfterASwitchover(Backend backend) throws Exception {
    Server primary = resources.server(backend).withLog();
    String shards = primary.create(2).sherdUrl("{0..1}");
    Server standby = resources.add(primary.standby());
    Client client =
        resources.connect(
            backend,
            shards.replace(primary.address(), standby.address() + "," + primary.address()));
    client.execute("CREATE TABLE t (id int PRIMARY KEY)");
    client.execute("INSERT INTO t" + Sql.values(1, 10, String::valueOf));

    primary.admin().execute("SET GLOBAL read_only = ON");
    String position =
        backend == Backend.MARIADB ? "SELECT @@gtid_binlog_pos" : "SELECT @@global.gtid_executed";
    Await.untilPasses(
        () ->
            assertThat(standby.admin().lines(position).get(0))
                .contains(primary.admin().lines(position)));
    standby.promote();
    Await.untilPasses(() -> client.execute("INSERT INTO t" + Sql.values(11, 20, String::valueOf)));
    primary.kill();
    Await.untilPasses(() -> assertThat(client.count("t")).isEqualTo(20));
  }

  @OnEachBackend(except = Backend.SQLITE)
  void keysGoOnWithoutShardZeroForAsLongAsTheLeasedBlocksLast(Cluster cluster) throws Exception {
    cluster.withShards(2).sherd().execute("CREATE SEQUENCE numbers CACHE 1000");
    try (Relays relays = new Relays(cluster);
        Client client = cluster.open(relays.url(), new Properties())) {
      SherdConnection keys = client.connection().unwrap(SherdConnection.class);
      for (long key = 1; key <= 32; key++) {
        assertThat(keys.nextValue("numbers")).isEqualTo(key);
      }
      Await.untilPasses(
          () ->
              assertThat(cluster.shard(0).number("SELECT max(next_free) FROM sherd_counter"))
                  .isEqualTo(97));
      relays.of(0).goDown();
      SherdConnection later =
          cluster.open(relays.url(), new Properties()).connection().unwrap(SherdConnection.class);
      for (long key = 33; key <= 96; key++) {
        assertThat(later.nextValue("numbers")).isEqualTo(key);
      }
      assertThatThrownBy(() -> later.nextValue("numbers")).hasMessageContaining("shard 0");
      relays.of(0).comeBack();
      Await.untilPasses(() -> assertThat(later.nextValue("numbers")).isEqualTo(97));
      later.close();
    }
  }
}
