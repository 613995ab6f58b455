package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Databases;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Test;

/** The URL, its options, and the stamps that tie shards to a cluster. */
class OpeningTest {
  private static final String TABLE =
      "CREATE TABLE t (id bigint PRIMARY KEY, v int) DISTRIBUTED BY HASH(id)";
  private static final String ROWS = "INSERT INTO t" + Sql.values(1, 40, i -> i + ", " + i);

  @OnEachBackend
  void everythingIsThereAfterReopening(Twin twin) throws SQLException {
    Shop.load(twin);
    String ddl = twin.sherd().ddl("orders");
    twin.cluster().disconnect();

    twin.assertSameTables();
    Client other = twin.cluster().connectAsAnotherJvm();
    assertThat(other.ddl("orders")).isEqualTo(ddl);
    assertThat(other.count("orders")).isEqualTo(120);
    assertThat(other.partitions("orders")).hasSize(6);
  }

  @OnEachBackend
  void aListOfShardsEqualsARange(Cluster cluster) throws SQLException {
    cluster.sherd().script(TABLE + "\n" + ROWS);
    Client listed = cluster.open(cluster.databases().sherdUrl("{0,1,2,3}"), cluster.properties());
    assertThat(listed.count("t")).isEqualTo(40);
  }

  @OnEachBackend
  void aUrlWithoutBracesIsOneShard(Cluster cluster) throws SQLException {
    cluster.withShards(1).sherd().script(TABLE + "\n" + ROWS);
    assertThat(cluster.url()).doesNotContain("{");
    assertThat(cluster.storedRows("t")).containsExactly(40L);
  }

  @OnEachBackend
  void malformedBraceGroupsAreRefused(Cluster cluster) {
    Faults.checkEach(
        List.of(
            "{0..3",
            "0..3}",
            "{3..0}",
            "{}",
            "{0..}",
            "{a..3}",
            "{0,0}",
            "{0,1}{2,3,4}",
            "{{0,1}}"),
        group ->
            assertRefused(
                () -> cluster.open(cluster.databases().sherdUrl(group), cluster.properties())));
  }

  @OnEachBackend
  void moreThan1024ShardsAreRefused(Cluster cluster) {
    for (String group : List.of("{0..1024}", "{0..999999999}")) {
      assertThat(
              assertRefused(
                      () -> cluster.open(cluster.databases().sherdUrl(group), cluster.properties()))
                  .getSQLState())
          .isEqualTo("54000");
    }
  }

  @OnEachBackend
  void aBadOptionIsNamedAndChangesNothing(Cluster cluster) throws SQLException {
    assertRefused(
        () -> cluster.connect("sherd.dropAftr=PT1H"), "sherd.dropAftr", "sherd.dropAfter");
    Properties properties = cluster.properties();
    properties.setProperty("sherd.scater", "warn");
    assertRefused(() -> cluster.open(cluster.url(), properties), "sherd.scater", "sherd.scatter");
    Faults.checkEach(
        List.of(
            "defaultDistribution",
            "keys",
            "constraints",
            "commit",
            "zone",
            "dropAfter",
            "maxGatherRows",
            "scatter",
            "admin"),
        option ->
            assertRefused(
                () -> cluster.connect("sherd." + option + "=nonsense"), "sherd." + option));
    assertThat(cluster.shard(0).tables()).isEmpty();
  }

  @OnEachBackend
  void optionsCanBeProperties(Cluster cluster) throws SQLException {
    Properties properties = cluster.properties();
    properties.setProperty("sherd.defaultDistribution", "single");
    cluster
        .open(cluster.url(), properties)
        .script("CREATE TABLE t (id int PRIMARY KEY)\nINSERT INTO t VALUES (1), (2)");
    assertThat(cluster.shard(0).count("t")).isEqualTo(2);
  }

  @OnEachBackend(only = SQLITE)
  void otherOptionsGoToTheBackendsDriver(Cluster cluster) throws SQLException {
    assertThat(cluster.connect("foreign_keys=true").number("PRAGMA foreign_keys")).isEqualTo(1);
    assertThat(cluster.sherd().number("PRAGMA foreign_keys")).isZero();
  }

  @OnEachBackend(only = SQLITE)
  void sqliteDefaultsToWalAndFullDurability(Cluster cluster) throws SQLException {
    assertThat(cluster.sherd().lines("PRAGMA journal_mode")).containsExactly("wal");
    assertThat(cluster.sherd().number("PRAGMA synchronous")).isGreaterThanOrEqualTo(2);
  }

  @OnEachBackend
  void theZoneIsFixedAtCreation(Cluster cluster) throws SQLException {
    cluster.with("sherd.zone", "Asia/Tokyo").sherd().execute(TABLE);
    assertRefused(
        () ->
            cluster.open(cluster.url().replace("Asia/Tokyo", "America/Lima"), cluster.properties()),
        "sherd.zone",
        "Asia/Tokyo");
  }

  @OnEachBackend
  void aUrlThatOmitsAShardIsRefused(Cluster cluster) throws SQLException {
    cluster.sherd().script(TABLE + "\n" + ROWS);
    Faults.checkEach(
        List.of("{0..2}", "{1..3}", "{0,1,3}", "0", "2"),
        group ->
            assertRefused(
                () ->
                    cluster
                        .open(cluster.databases().sherdUrl(group), cluster.properties())
                        .count("t"),
                "shard"));
    assertThat(cluster.connectAsAnotherJvm().count("t")).isEqualTo(40);
  }

  @OnEachBackend
  void aUrlThatReordersShardsNeverMisplacesARow(Cluster cluster) throws SQLException {
    cluster.sherd().script(TABLE + "\n" + ROWS);
    long found;
    try {
      found =
          cluster
              .open(cluster.databases().sherdUrl("{0,2,1,3}"), cluster.properties())
              .number("SELECT COUNT(*) FROM t WHERE id = ?", cluster.keyOn(1));
    } catch (SQLException refusal) {
      assertThat(refusal.getMessage()).containsIgnoringCase("shard");
      return;
    }
    assertThat(found).isEqualTo(1);
  }

  @OnEachBackend
  void aShardOfAnotherClusterIsRefused(Cluster cluster) throws SQLException {
    Databases databases = cluster.databases();
    cluster.open(databases.sherdUrl("{0,1}"), cluster.properties()).execute(TABLE);
    cluster.open(databases.sherdUrl("{2,3}"), cluster.properties()).execute(TABLE);
    assertRefused(
        () -> cluster.open(databases.sherdUrl("{0,3}"), cluster.properties()).count("t"),
        "cluster");
  }

  @OnEachBackend(only = SQLITE)
  void aLostFileIsNotMadeAnew(Cluster cluster) throws Exception {
    cluster.sherd().script(TABLE + "\n" + ROWS);
    cluster.disconnect();
    for (int shard : new int[] {0, 2}) {
      Path file = Path.of(cluster.databases().url(shard).substring("jdbc:sqlite:".length()));
      Path aside = Files.move(file, file.resolveSibling("aside"));
      assertRefused(() -> cluster.connectAsAnotherJvm().count("t"), file.getFileName().toString());
      assertThat(file).doesNotExist();
      cluster.disconnect();
      Files.move(aside, file);
    }
    assertThat(cluster.sherd().count("t")).isEqualTo(40);
  }

  @OnEachBackend
  void tablesThatTheFirstDatabaseHeldStayOnIt(Cluster cluster) throws SQLException {
    cluster
        .shard(0)
        .script("CREATE TABLE legacy (id int PRIMARY KEY)\nINSERT INTO legacy VALUES (1), (2)");
    cluster.sherd().script(TABLE + "\n" + ROWS + "\nINSERT INTO legacy VALUES (3)");
    assertThat(cluster.shard(0).count("legacy")).isEqualTo(3);
    assertThat(cluster.sherd().number("SELECT SUM(v) FROM t JOIN legacy ON legacy.id = t.id"))
        .isEqualTo(6);
  }

  @OnEachBackend(except = SQLITE)
  void aWrongPasswordIsRefusedAndNeverShown(Cluster cluster) throws SQLException {
    cluster.sherd().execute(TABLE);
    String url = cluster.url().replaceFirst("password=\\w+", "password=mistyped");
    assertThat(assertRefused(() -> cluster.open(url, cluster.properties()).count("t")).getMessage())
        .doesNotContain("mistyped");
    assertThat(
            assertRefused(() -> cluster.open(url + "&sherd.nope=1", cluster.properties()))
                .getMessage())
        .doesNotContain("mistyped");
  }

  @Test
  void anUnknownBackendIsNamed() {
    assertRefused(
        () -> DriverManager.getConnection("jdbc:sherd:nosuchdb:shop{0..1}"), "nosuchdb", "sqlite");
    assertRefused(() -> DriverManager.getConnection("jdbc:sherd:"));
  }

  @Test
  void theDriverLeavesOtherUrlsAlone() throws SQLException {
    Driver driver = DriverManager.getDriver("jdbc:sherd:sqlite:shop{0..1}.db");
    assertThat(driver.getClass().getName()).isEqualTo("dev.sherd.SherdDriver");
    assertThat(driver.acceptsURL("jdbc:sqlite::memory:")).isFalse();
    assertThat(driver.connect("jdbc:sqlite::memory:", new Properties())).isNull();
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void shardsWithDifferentCollationsAreRefused(Cluster cluster) throws SQLException {
    String latin = "ALTER DATABASE CHARACTER SET latin1 COLLATE latin1_bin";
    cluster.shard(2).execute(latin);
    assertRefused(cluster::connect, "Shard 2", "latin1_bin");
    for (int shard = 0; shard < cluster.shards(); shard++) {
      cluster.shard(shard).execute(latin);
    }
    assertThat(cluster.connect().number("SELECT 1")).isEqualTo(1);
  }
}
