package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Relays;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** {@code SherdTool check}, and a shard that has gone back in time. */
class ClusterCheckTest {
  @OnEachBackend
  void namesEachKindOfFault(Cluster cluster) throws Exception {
    Backend backend = cluster.withShards(2).backend();
    if (backend == Backend.SQLITE) {
      cluster.with("foreign_keys", true);
    }
    cluster
        .sherd()
        .script(
            """
        CREATE TABLE placed (id int PRIMARY KEY)
        CREATE TABLE indexed (id int PRIMARY KEY, code int UNIQUE)
        CREATE TABLE parent (id int PRIMARY KEY)
        CREATE TABLE child (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES parent (id)) DISTRIBUTED BY HASH(id)
        CREATE TABLE copied (id int PRIMARY KEY) DISTRIBUTED BY BROADCAST
        CREATE TABLE altered (id int PRIMARY KEY)
        CREATE TABLE tuned (id int PRIMARY KEY, v int)
        CREATE TABLE dropped (id int PRIMARY KEY)
        CREATE TABLE counted (id %s)
        INSERT INTO copied VALUES (1)
        """
                .formatted(backend.identityType()));
    assertThat(Tool.run(0, "check", cluster.url())).contains("OK       child", "is sound");

    int own = cluster.keyOn(1);
    int foreign = cluster.keyOn(0);
    cluster.disconnect();
    Client shard = cluster.shard(1);
    for (String damage :
        List.of(
            "INSERT INTO placed VALUES (" + foreign + ")",
            "INSERT INTO indexed VALUES (" + own + ", 1)",
            "INSERT INTO child VALUES (" + own + ", 99)",
            "DELETE FROM copied",
            "ALTER TABLE altered ADD extra int",
            "CREATE INDEX stray ON tuned (v)",
            "DROP TABLE dropped",
            "INSERT INTO counted VALUES (" + own + ")")) {
      Matcher table = Pattern.compile("(?<=INTO |FROM |TABLE |ON )\\w+").matcher(damage);
      assertThat(table.find()).isTrue();
      shard.execute(table.replaceFirst(cluster.physicalTables(1, table.group()).get(0)));
    }
    assertThat(
            Tool.run(3, "check", cluster.url()).lines().map(line -> line.replaceAll("__g\\d+", "")))
        .contains(
            "FAULT    altered: the columns of altered on shard 1 differ from shard 0's",
            "FAULT    child: a row's parent refers to no row of parent",
            "FAULT    dropped: shard 1 lacks the table dropped",
            "FAULT    placed: 1 rows on shard 1 are on the wrong shard",
            "FAULT    tuned: the indexes of tuned on shard 1 differ from shard 0's",
            "OK       parent",
            "Faults found: 7.")
        .anyMatch(line -> line.startsWith("FAULT    copied: 1 "))
        .anyMatch(line -> line.startsWith("FAULT    indexed: 1 missing entries"))
        .anyMatch(line -> line.startsWith("WARNING  counted: the counter of id"));
  }

  /** Returns what puts a shard's rows back as they are now, as a restore of that shard would. */
  private static Callable<Void> saved(Cluster cluster, int shard) throws SQLException {
    Map<String, List<String>> rows = new HashMap<>();
    for (String table : List.of(cluster.physicalTables(shard, "t").get(0), "sherd_written")) {
      rows.put(table, cluster.shard(shard).lines("SELECT * FROM " + table));
    }
    return () -> {
      for (String table : rows.keySet()) {
        cluster.shard(shard).execute("DELETE FROM " + table);
        for (String row : rows.get(table)) {
          cluster
              .shard(shard)
              .execute("INSERT INTO " + table + " VALUES (" + row.replace('|', ',') + ")");
        }
      }
      return null;
    };
  }

  @OnEachBackend
  void aShardThatHasGoneBackIsNotServedUntilItsLossIsAccepted(Cluster cluster) throws Exception {
    cluster.withShards(3).sherd().execute("CREATE TABLE t (id int PRIMARY KEY)");
    for (int shard = 0; shard < 3; shard++) {
      int key = cluster.keyOn(shard);
      cluster.disconnect();
      Callable<Void> restore = saved(cluster, shard);
      cluster.sherd().execute("INSERT INTO t VALUES (?)", key);
      cluster.disconnect();
      restore.call();

      assertThatThrownBy(cluster::connect)
          .hasMessageContainingAll("Shard " + shard, "gone back in time");
      assertThat(Tool.run(1, "check", cluster.url())).contains("gone back in time");
      cluster.connect("sherd.repair=true").close();
      assertThat(cluster.sherd().count("t")).isZero();
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void norByAJvmThatIsRunning(Cluster cluster) throws Exception {
    cluster.withShards(3).sherd().execute("CREATE TABLE t (id int PRIMARY KEY)");
    int key = cluster.keyOn(1);
    int other = cluster.keyOn(2);
    cluster.disconnect();
    Callable<Void> restore = saved(cluster, 1);
    String recorded = "SELECT written_at FROM sherd_written WHERE shard = 1";
    long before = cluster.shard(0).number(recorded);
    try (Relays relays = new Relays(cluster);
        Client client = cluster.open(relays.url(), new Properties())) {
      client.execute("INSERT INTO t VALUES (?), (?)", key, other);
      Await.untilPasses(() -> assertThat(cluster.shard(0).number(recorded)).isGreaterThan(before));
      relays.of(1).goDown();
      restore.call();
      relays.of(1).comeBack();

      Await.untilPasses(
          () ->
              assertThatThrownBy(() -> client.rows("SELECT * FROM t WHERE id = ?", key))
                  .hasMessageContaining("gone back in time"));
      assertThat(client.numbers("SELECT id FROM t WHERE id = ?", other)).hasSize(1);
    }
  }
}
