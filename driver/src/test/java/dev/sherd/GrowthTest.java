package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** Shards are added, given their buckets, and drained. */
class GrowthTest {
  private static final String[] TABLES = {"cities", "people", "visits", "notes", "ranked"};

  private static void load(Twin twin) throws SQLException {
    twin.cluster().withSpares(2);
    twin.script(
        "[sqlite] PRAGMA foreign_keys = ON\n[postgresql] CREATE TYPE mood AS ENUM ('low', 'high')");
    twin.create(
        "CREATE TABLE cities (id int PRIMARY KEY, mood "
            + twin.backend().pick("text", "mood", "text")
            + ")",
        "DISTRIBUTED BY BROADCAST");
    twin.execute(
        "CREATE TABLE people (id int PRIMARY KEY, email varchar(20) UNIQUE, city int, FOREIGN KEY (city) REFERENCES cities (id))");
    twin.create(
        "CREATE TABLE notes (n int, person int, PRIMARY KEY (n, person), FOREIGN KEY (person) REFERENCES people (id) ON DELETE CASCADE)",
        "DISTRIBUTED BY HASH(person)");
    twin.create(
        "CREATE TABLE visits (person int, day int NOT NULL)",
        "DISTRIBUTED BY HASH(person) PARTITION BY VALUE(day)");
    twin.create(
        "CREATE TABLE ranked (id int PRIMARY KEY)", "DISTRIBUTED BY RANGE(id) SPLIT AT (10)");
    twin.script(
        "INSERT INTO cities VALUES (1, 'low'), (2, 'high')\nINSERT INTO ranked VALUES (1), (11)");
    twin.execute(
        "INSERT INTO people" + Sql.values(1, 100, i -> i + ", 'p" + i + "', " + (1 + i % 2)));
    twin.execute("INSERT INTO notes" + Sql.values(1, 150, i -> i + ", " + (1 + i % 100)));
    twin.execute(
        "INSERT INTO visits"
            + Sql.values(1, 150, i -> (i % 10 == 0 ? "NULL" : i % 50) + ", " + i % 3));
  }

  private static void assertWorks(Twin twin, int round) throws SQLException {
    twin.assertSameTables();
    twin.script(
        """
        INSERT INTO cities VALUES (%1$d, 'low')
        INSERT INTO people SELECT id + %1$d, NULL, %1$d FROM people WHERE id <= 20
        INSERT INTO visits SELECT id, %1$d FROM people WHERE id <= 20
        DELETE FROM people WHERE id > 90 - %2$d * 10 AND id <= 100
        """
            .formatted(1000 * round, round));
    for (int id = 30; id < 45; id++) {
      twin.query("SELECT * FROM people p JOIN cities c ON c.id = p.city WHERE email = ?", "p" + id);
      twin.fails("INSERT INTO people VALUES (?, NULL, 99)", 500 + id);
    }
    twin.cluster().assertTidy(TABLES);
    twin.cluster().check();
  }

  @OnEachBackend
  void onlyTheBucketsThatMustMoveDo(Twin twin) throws SQLException {
    load(twin);
    Cluster cluster = twin.cluster();
    Client other = cluster.connectAsAnotherJvm();
    assertThat(other.count("people")).isEqualTo(100);
    Map<Integer, Integer> before = new HashMap<>();
    for (int id = 1; id <= 100; id++) {
      before.put(id, cluster.shardOf(id));
    }
    twin.sherd().execute(cluster.adding(4));
    assertThat(cluster.storedRows("cities")).containsExactly(2L, 2L, 2L, 2L, 2L);
    assertThat(cluster.storedRows("people").get(4)).isZero();
    twin.sherd().execute("ALTER CLUSTER REBALANCE");
    for (int id = 1; id <= 100; id++) {
      assertThat(cluster.shardOf(id)).isIn(before.get(id), 4);
    }
    assertThat(cluster.storedRows("people").get(4)).isBetween(10L, 30L);
    assertThat(other.count("people")).isEqualTo(100);
    assertThat(other.connection().unwrap(SherdConnection.class).shardCount()).isEqualTo(5);
    assertWorks(twin, 1);
    twin.sherd().execute("ALTER CLUSTER REBALANCE");
    assertThat(twin.sherd().lines("SELECT kind, state FROM information_schema.sherd_jobs"))
        .containsExactly("add shard|done", "rebalance|done");
    cluster.disconnect();
    twin.script(
        "[sqlite] PRAGMA foreign_keys = ON\nALTER TABLE visits ADD COLUMN more int\nALTER TABLE visits DROP COLUMN more");
    assertThat(
            cluster
                .open(cluster.url().replace("{0..3}", "{0..4}"), cluster.properties())
                .count("cities"))
        .isEqualTo(3);
    assertRefused(
        () -> cluster.open(cluster.url().replace("{0..3}", "{0..5}"), cluster.properties()),
        "names 6 shards");
  }

  @OnEachBackend
  void aDrainedShardLeavesTheCluster(Twin twin) throws Exception {
    load(twin);
    Cluster cluster = twin.cluster();
    Client other = cluster.connectAsAnotherJvm();
    assertThat(other.count("visits")).isEqualTo(150);
    cluster.refusesWith("0A000", "ALTER CLUSTER DRAIN SHARD 1", "range of ranked");
    twin.sherd().execute("ALTER CLUSTER DRAIN SHARD 2");
    assertThat(cluster.members()).containsExactly(0, 1, 3);
    for (String physical : cluster.shard(2).tables()) {
      if (!physical.startsWith("cities") && physical.contains("__g")) {
        assertThat(cluster.shard(2).count(physical)).as(physical).isZero();
      }
    }
    cluster.shard(2).execute("DROP TABLE sherd_shard");
    assertThat(other.count("visits")).isEqualTo(150);
    assertWorks(twin, 1);
    cluster.disconnect();
    twin.script("[sqlite] PRAGMA foreign_keys = ON");
    twin.sherd().script(cluster.adding(4) + "\nALTER CLUSTER DRAIN SHARD 0");
    assertThat(cluster.storedRows("people").get(0)).isZero();
    assertWorks(twin, 2);
  }

  @OnEachBackend
  void oneDatabaseGrowsIntoTwo(Twin twin) throws SQLException {
    Cluster cluster = twin.cluster().withShards(1).withSpares(1);
    twin.script(
        "CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE)\nINSERT INTO t"
            + Sql.values(1, 40, i -> i + ", " + i));
    twin.sherd().script(cluster.adding(1) + "\nALTER CLUSTER REBALANCE");
    assertThat(cluster.storedRows("t")).hasSize(2).allMatch(rows -> rows > 10);
    twin.script("UPDATE t SET code = -code");
  }

  @OnEachBackend
  void onlyAnAdministratorAddsAndOnlyAnEmptyDatabaseOfTheSameKind(Cluster cluster)
      throws SQLException {
    cluster.withShards(2).withSpares(2);
    Client plainUser =
        cluster.open(
            cluster.url().replace("sherd.admin=true", "sherd.admin=false"), cluster.properties());
    assertRefused(() -> plainUser.execute(cluster.adding(2)), "sherd.admin=true");
    assertRefused(() -> plainUser.execute("ALTER CLUSTER REBALANCE"), "sherd.admin=true");
    cluster.refusesWith("0A000", "ALTER CLUSTER ADD SHARD 'jdbc:h2:mem:x'", "own backend");
    cluster.refusesWith("0A000", cluster.adding(1), "shard 1 of this cluster");
    cluster.shard(3).execute("CREATE TABLE mine (id int)");
    cluster.refusesWith("0A000", cluster.adding(3), "mine");
    cluster.refusesWith("22023", "ALTER CLUSTER DRAIN SHARD 2", "[0, 1]");
    cluster.refusesWith("42601", "ALTER CLUSTER GROW", "ADD SHARD");
    cluster
        .sherd()
        .execute(
            "ALTER CLUSTER ADD SHARD '"
                + cluster.databases().url(2).replaceAll("\\?.*", "")
                + "?user=other&password=hush'");
    assertThat(cluster.shard(0).lines("SELECT definition FROM sherd_catalog"))
        .noneMatch(text -> text.matches("(?s).*(hush|user).*"));
    assertThat(cluster.members()).hasSize(3);
  }

  @OnEachBackend
  void aRowThatItsNewShardRejectsEndsTheMoveAndNothingElse(Cluster cluster) throws SQLException {
    Client client = cluster.withShards(2).withSpares(1).with("sherd.constraints", "local").sherd();
    client.execute("CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE)");
    client.execute("INSERT INTO t VALUES (?, 7), (?, 7)", cluster.keyOn(0), cluster.keyOn(1));
    assertThat(assertRefused(() -> client.execute("ALTER CLUSTER DRAIN SHARD 1")).getMessage())
        .containsPattern("(?i)unique|duplicate");
    cluster.assertTidy("t");
    assertThat(cluster.connectAsAnotherJvm().execute("UPDATE t SET code = id")).isEqualTo(2);
    client.execute("ALTER CLUSTER DRAIN SHARD 1");
    assertThat(cluster.storedRows("t")).containsExactly(2L);
  }
}
