package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Bank;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Databases;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Resources;
import dev.sherd.testing.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** {@code SherdTool backup} and {@code restore}. */
class BackupTest {
  @RegisterExtension final Resources resources = new Resources();
  @TempDir Path folder;

  private static String urlOf(Backend backend, Databases databases, String group) {
    return databases.sherdUrl(group)
        + (backend == Backend.SQLITE ? "?foreign_keys=true&busy_timeout=30000" : "");
  }

  private void backUpDuringTransfers(Backend backend, String options) throws Exception {
    String url = urlOf(backend, resources.add(backend.createDatabases(3)), "{0..2}") + options;
    Bank.create(resources.connect(backend, url));
    Set<Long> earlier;
    try (Bank bank = new Bank(url, 3)) {
      earlier = bank.await(30);
      assertThat(Tool.run(backend, 0, "backup", url, folder))
          .contains("Shard 2 is copied", "is complete");
      bank.await(5);
      assertThat(bank.errors()).allMatch(error -> error.startsWith("40"));
    }
    String restored = urlOf(backend, resources.add(backend.createDatabases(3)), "{0..2}");
    Tool.run(backend, 0, "restore", folder, restored);

    assertThat(Tool.run(0, "check", restored))
        .contains("OK       transfers", "is sound")
        .doesNotContain("WARNING");
    Client client = resources.connect(backend, restored);
    Bank.audit(client, earlier);
    long highest = client.number("SELECT max(id) FROM transfers");
    assertThat(
            client.insert("INSERT INTO transfers (payer, payee, amount) VALUES (0, 1, 0)").get(0))
        .isGreaterThan(highest);
  }

  @OnEachBackend
  void aBackupDuringTransfersRestoresToAnExactTotal(Backend backend) throws Exception {
    backUpDuringTransfers(backend, "");
  }

  @OnEachBackend(except = Backend.SQLITE)
  void alsoWhereTheWritersUseNoGates(Backend backend) throws Exception {
    backUpDuringTransfers(backend, "&sherd.visibility=shard");
  }

  @OnEachBackend
  void addedShardsTriggersAndPartitionsComeBackUnderOtherNames(Cluster cluster) throws Exception {
    Backend backend = cluster.backend();
    Client original = cluster.withShards(2).withSpares(2).sherd();
    original.script(
        """
        CREATE TABLE notes (id int PRIMARY KEY, kind int NOT NULL, body varchar(40)) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(kind)
        CREATE TABLE settings (name varchar(9) PRIMARY KEY) DISTRIBUTED BY SINGLE
        CREATE VIEW bodies AS SELECT body FROM notes
        [postgresql] CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.body := concat(NEW.body, ''!''); RETURN NEW; END'
        [postgresql] CREATE TRIGGER shout BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION shout()
        [mariadb mysql] CREATE TRIGGER shout BEFORE INSERT ON notes FOR EACH ROW SET NEW.body = concat(NEW.body, '!')
        INSERT INTO settings VALUES ('dark')
        """);
    original.execute(
        "INSERT INTO notes" + Sql.values(1, 60, id -> id + ", " + id % 2 + ", 'Å😀'' " + id + "'"));
    original.script(cluster.adding(2) + "\n" + cluster.adding(3) + "\nALTER CLUSTER DRAIN SHARD 1");
    Tool.run(backend, 0, "backup", cluster.url(), folder);

    Databases targets = resources.add(backend.createDatabases(4));
    if (backend != Backend.SQLITE) {
      assertThat(Tool.run(backend, 1, "restore", folder, targets.sherdUrl("{0..1}")))
          .contains("Shard 2", "has tables");
    }
    Tool.run(backend, 0, "restore", folder, targets.sherdUrl("{0..3}"));
    Client copy = resources.connect(backend, targets.sherdUrl("{0..1}"));
    for (String query :
        List.of(
            "SELECT * FROM notes ORDER BY id",
            "SELECT * FROM settings",
            "SELECT count(*) FROM bodies")) {
      assertThat(copy.lines(query)).isEqualTo(original.lines(query));
    }
    copy.execute("INSERT INTO notes" + Sql.values(61, 80, id -> id + ", 7, 'new'"));
    assertThat(copy.lines("SELECT DISTINCT body FROM notes WHERE kind = 7"))
        .containsExactly(backend.pick("new", "new!", "new!"));
    assertThat(original.count("notes")).isEqualTo(60);
    Tool.run(0, "check", targets.sherdUrl("{0..1}"));

    String mixed =
        cluster
            .url()
            .replaceFirst(
                "(?<=//|sqlite:)[^?]*",
                Matcher.quoteReplacement(
                    Stream.of(cluster.databases().url(0), targets.url(1), targets.url(2))
                        .map(url -> url.replaceAll(".*(//|sqlite:)|\\?.*", ""))
                        .collect(Collectors.joining(",", "{", "}"))));
    assertThatThrownBy(() -> DriverManager.getConnection(mixed))
        .hasMessageContaining("another cluster");
  }

  @OnEachBackend
  void aDamagedPartialOrMixedBackupIsRefusedBeforeAnythingIsWritten(Cluster cluster)
      throws Exception {
    Backend backend = cluster.withShards(2).backend();
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY)");
    Path older = folder.resolve("older");
    Path newer = folder.resolve("it's newer");
    Tool.run(backend, 0, "backup", cluster.url(), older);
    cluster.sherd().execute("INSERT INTO t" + Sql.values(1, 20, String::valueOf));
    Tool.run(backend, 0, "backup", cluster.url(), newer);
    assertThat(Tool.run(backend, 1, "backup", cluster.url(), newer)).contains("not empty");

    Databases targets = resources.add(backend.createDatabases(3));
    String url = targets.sherdUrl("{0..1}");
    Path last = newer.resolve("shard-1" + backend.pick(".db", ".dump", ".sql"));
    Path manifest = newer.resolve("manifest.properties");
    byte[] dump = Files.readAllBytes(last);
    String entries = Files.readString(manifest);
    assertThat(entries).doesNotContainIgnoringCase("password");

    Files.write(last, Arrays.copyOf(dump, dump.length - 1));
    assertThat(Tool.run(backend, 1, "restore", newer, url)).contains(last + " is damaged");
    Files.write(last, Files.readAllBytes(older.resolve(last.getFileName())));
    assertThat(Tool.run(backend, 1, "restore", newer, url)).contains("another backup");
    Files.delete(last);
    assertThat(Tool.run(backend, 1, "restore", newer, url)).contains(last + " is missing");
    Files.write(last, dump);
    Files.writeString(manifest, entries.replaceFirst("sha256\\.1=.*", ""));
    assertThat(Tool.run(backend, 1, "restore", newer, url)).contains(manifest + " is damaged");
    Files.delete(manifest);
    assertThat(Tool.run(backend, 1, "restore", newer, url)).contains("did not finish");
    Files.writeString(manifest, entries.replace("\n", "\r\n"));
    assertThat(Tool.run(backend, 1, "restore", newer, targets.sherdUrl("{0..2}")))
        .contains("the URL names 3");
    assertThat(Tool.run(backend, 1, "restore", newer, cluster.url())).contains("has tables");
    try (Client first = new Client(backend, DriverManager.getConnection(targets.url(0)))) {
      assertThat(first.tables()).isEmpty();
    }

    Tool.run(backend, 0, "restore", newer, url);
    assertThat(resources.connect(backend, url).count("t")).isEqualTo(20);
  }

  /** The real program runs only once the test lets it, or fails. */
  private Path slowDumper(Backend backend) throws IOException {
    String name =
        backend == Backend.MARIADB ? "mariadb-dump" : backend.pick("", "pg_dump", "mysqldump");
    String home =
        System.getProperty("sherd.test." + backend.name().toLowerCase(Locale.ROOT) + ".home");
    Path script =
        Files.writeString(
            Files.createDirectory(folder.resolve("bin")).resolve(name),
            """
        #!/bin/sh
        cd "$(dirname "$0")"
        echo "$@" >> arguments
        %s "$@" || exit
        [ "$1" = --version ] && exit
        touch dumped
        until [ -e status ]; do sleep 0.02; done
        echo "out of space" >&2
        exit "$(cat status)"
        """
                .formatted(home == null ? name : Path.of(home, "bin", name)));
    assertThat(script.toFile().setExecutable(true)).isTrue();
    return script.getParent();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void whileItRunsWritesGoOnAndDdlIsRefusedAndAFailureLeavesNothing(Cluster cluster)
      throws Exception {
    Client client = cluster.withShards(2).sherd();
    client.execute(
        "CREATE TABLE t (id int, kind int, PRIMARY KEY (id, kind)) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(kind)");
    Path bin = slowDumper(cluster.backend());
    Path backup = folder.resolve("backup");
    CompletableFuture<String> printed =
        CompletableFuture.supplyAsync(
            () -> Tool.run(1, "backup", cluster.url(), backup, "--bin=" + bin));
    try {
      Await.untilPasses(() -> assertThat(bin.resolve("dumped")).exists());
      client.execute("INSERT INTO t" + Sql.values(1, 10, id -> id + ", " + id % 2));
      client.execute("CREATE TABLE IF NOT EXISTS t (id int)");
      for (String ddl :
          List.of(
              "TRUNCATE TABLE t",
              "ALTER TABLE t ADD x int",
              "DROP TABLE t",
              "ALTER TABLE t DISTRIBUTED BY BROADCAST")) {
        cluster.refusesWith("55000", ddl, "backup");
      }
    } finally {
      Files.move(Files.writeString(bin.resolve("next"), "1"), bin.resolve("status"));
    }
    assertThat(printed.get()).contains("out of space");
    assertThat(backup).isEmptyDirectory();
    assertThat(bin.resolve("arguments"))
        .content()
        .doesNotContain(cluster.url().replaceAll(".*password=|&.*", ""));
    client.execute("TRUNCATE TABLE t");
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void itWaitsForDdl(Cluster cluster) throws Exception {
    Client client = cluster.withShards(2).sherd();
    client.script("BEGIN\nCREATE TABLE t (id int PRIMARY KEY)\nINSERT INTO t VALUES (1), (2), (3)");
    CompletableFuture<String> printed =
        CompletableFuture.supplyAsync(
            () -> Tool.run(cluster.backend(), 0, "backup", cluster.url(), folder));
    Client admin = cluster.admin(0);
    Await.untilPasses(
        () ->
            assertThat(
                    admin.number(
                        "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"))
                .isPositive());
    client.execute("COMMIT");
    printed.get();

    String url = resources.add(cluster.backend().createDatabases(2)).sherdUrl("{0..1}");
    Tool.run(cluster.backend(), 0, "restore", folder, url);
    assertThat(resources.connect(cluster.backend(), url).count("t")).isEqualTo(3);
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void aRestoreThatWasCutOffCannotBeOpened(Cluster cluster) throws Exception {
    cluster.withShards(1).shard(0).execute("CREATE TABLE sherd_restoring (id int PRIMARY KEY)");
    assertThatThrownBy(() -> DriverManager.getConnection(cluster.url()))
        .hasMessageContaining("has not finished");
  }

  @OnEachBackend
  void theToolFoundsNoCluster(Cluster cluster) throws Exception {
    assertThat(Tool.run(1, "backup", cluster.withShards(2).url(), folder)).contains("no cluster");
    assertThat(Tool.run(1, "check", cluster.url())).contains("no cluster");
    assertThat(cluster.shard(0).tables()).isEmpty();
  }

  @Test
  void aMistypedCommandGetsTheUsage() {
    assertThat(Tool.run(0, "--help")).contains("backup URL DIR", "Exit status");
    assertThat(Tool.run(2)).contains("Usage");
    assertThat(Tool.run(2, "restore", "jdbc:sherd:postgresql://h/d?password=hunter2", "dir"))
        .contains("restore DIR URL")
        .doesNotContain("hunter2");
    assertThat(Tool.run(2, "backup", "jdbc:sherd:sqlite:x", "--force")).contains("backup URL DIR");
  }
}
