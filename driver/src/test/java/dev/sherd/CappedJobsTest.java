package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import java.sql.SQLException;

/** Long work stays within {@code sherd.maxConnectionsPerShard}, of which a move needs five. */
class CappedJobsTest {
  private static final String MOVE =
      "ALTER TABLE people DISTRIBUTED BY HASH(city) PARTITION BY VALUE(age)";

  private static Client load(Cluster cluster, int cap) throws SQLException {
    Client sherd = cluster.with("sherd.maxConnectionsPerShard", cap).sherd();
    sherd.execute(
        "CREATE TABLE people (id int NOT NULL, email varchar(20), city int NOT NULL, age int NOT NULL) DISTRIBUTED BY HASH(id)");
    sherd.execute(
        "INSERT INTO people"
            + Sql.values(1, 100, i -> i + ", 'p" + i + "', " + i % 7 + ", " + i % 3));
    return sherd;
  }

  private static void assertWhole(Client sherd) throws SQLException {
    assertThat(sherd.lines("SELECT count(*), sum(id) FROM people")).containsExactly("100|5050");
    assertThat(sherd.numbers("SELECT id FROM people WHERE email = 'p42'")).containsExactly(42L);
    assertThat(sherd.lines("CHECK TABLE people")).containsExactly("people|check|status|OK");
  }

  private static void assertDone(Client sherd, String... kinds) throws SQLException {
    assertThat(sherd.lines("SELECT kind FROM information_schema.sherd_jobs WHERE state = 'done'"))
        .containsExactly(kinds);
  }

  @OnEachBackend
  void anIndexIsBuiltAndItsTableMovedAndChecked(Cluster cluster) throws SQLException {
    Client sherd = load(cluster, 5);
    sherd.execute("CREATE UNIQUE INDEX people_email ON people (email)");
    assertWhole(sherd);
    sherd.execute(MOVE);
    assertDone(sherd, "index", "distribute");
    assertThat(sherd.partitions("people")).containsExactly("0", "1", "2");
    assertWhole(sherd);
    cluster.assertTidy("people");
  }

  @OnEachBackend
  void aShardIsAddedAndGivenItsBuckets(Cluster cluster) throws SQLException {
    Client sherd = load(cluster.withSpares(1), 5);
    sherd.execute("CREATE TABLE cities (id int PRIMARY KEY) DISTRIBUTED BY BROADCAST");
    sherd.execute("INSERT INTO cities VALUES (1), (2)");
    sherd.execute(cluster.adding(4));
    sherd.execute("ALTER CLUSTER REBALANCE");
    assertDone(sherd, "add shard", "rebalance");
    assertThat(cluster.storedRows("cities")).containsExactly(2L, 2L, 2L, 2L, 2L);
    assertThat(cluster.storedRows("people").get(4)).isPositive();
    assertWhole(sherd);
  }

  @OnEachBackend
  void expiredPartitionsAreDroppedWithTheirIndexEntries(Cluster cluster) throws SQLException {
    Client sherd =
        cluster.with("sherd.maxConnectionsPerShard", 5).with("sherd.dropAfter", "PT0S").sherd();
    sherd.execute(
        "CREATE TABLE logs (id int NOT NULL, tag int UNIQUE, day int NOT NULL) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day) LIFECYCLE 2");
    for (int day = 1; day <= 4; day++) {
      sherd.execute("INSERT INTO logs VALUES (%1$d, %1$d, %1$d)".formatted(day));
    }
    assertThat(sherd.numbers("SELECT id FROM logs ORDER BY id")).containsExactly(3L, 4L);
    assertThat(cluster.storedRows("logs").stream().mapToLong(Long::longValue).sum()).isEqualTo(2);
    assertThat(sherd.lines("CHECK TABLE logs")).containsExactly("logs|check|status|OK");
  }

  @OnEachBackend
  void aMoveIsRefusedUnderALowerCap(Cluster cluster) throws SQLException {
    Client sherd = load(cluster, 4);
    cluster.refusesWith("0A000", MOVE, "sherd.maxConnectionsPerShard to 5");
    assertThat(sherd.lines("SELECT kind FROM information_schema.sherd_jobs")).isEmpty();
    assertWhole(sherd);
    cluster.assertTidy("people");
  }
}
