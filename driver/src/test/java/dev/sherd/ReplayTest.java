package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.RunningJvm;
import dev.sherd.testing.Tripwire;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/** After {@code kill -9} between two SQLite files' commits, a replay gives the very same rows. */
class ReplayTest {
  private static final int SHARDS = 3;

  private static final String SCHEMA =
      """
      CREATE TABLE t (id int PRIMARY KEY, v, u text, twice AS (id * 2), UNIQUE (id, u))
      CREATE TABLE named (k text, part blob, v real, PRIMARY KEY (k COLLATE NOCASE, part)) WITHOUT ROWID DISTRIBUTED BY HASH(part)
      CREATE TABLE child (id int REFERENCES t (id) ON DELETE CASCADE, n int CHECK (n < 9)) DISTRIBUTED BY HASH(id)
      CREATE TABLE events (id INTEGER PRIMARY KEY, at DEFAULT (strftime('%f', 'now')))
      CREATE TABLE days (id int, day int) DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)
      CREATE TABLE copies (code text UNIQUE, n int) DISTRIBUTED BY BROADCAST
      CREATE TABLE home (n int) DISTRIBUTED BY SINGLE
      CREATE TABLE audit (n int) DISTRIBUTED BY SINGLE
      CREATE TRIGGER audited AFTER INSERT ON home BEGIN INSERT INTO audit VALUES (random()); END
      INSERT INTO t (id, v) WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40) SELECT i, i FROM n
      INSERT INTO child SELECT id, 1 FROM t
      INSERT INTO named SELECT 'k' || id, CAST(id AS blob), id FROM t
      INSERT INTO copies VALUES ('a', 1), ('b', 2), ('c', 3)
      """;

  private static final String ROWS =
      """
      UPDATE t SET v = random(), u = hex(randomblob(9)) WHERE id <= 10
      UPDATE t SET v = CAST(x'41ff00fe' AS text) WHERE id BETWEEN 11 AND 15
      UPDATE t SET v = CASE id % 5 WHEN 0 THEN 1e999 WHEN 1 THEN 0.1 + id WHEN 2 THEN x'' WHEN 3 THEN '' END WHERE id BETWEEN 16 AND 30
      UPDATE t SET v = randomblob(300000) WHERE id BETWEEN 20 AND 34 AND id % 3 > 0
      UPDATE OR ABORT t SET v = random() WHERE id <= 10
      UPDATE OR ROLLBACK t SET v = random() WHERE id <= 10
      DELETE FROM t WHERE id > 35
      UPDATE named SET k = upper(k), v = v / 3
      UPDATE named SET k = CAST(x'fe' AS text) || k WHERE v < 5
      DELETE FROM named WHERE v > 12
      SAVEPOINT s
      DELETE FROM child
      INSERT INTO days SELECT id, 99 FROM t
      ROLLBACK TO s
      INSERT INTO events (id) SELECT id FROM t
      INSERT INTO days SELECT id, id % 3 FROM t
      INSERT OR REPLACE INTO copies VALUES ('a', 10)
      UPDATE copies SET code = 'z' WHERE code = 'a'
      UPDATE copies SET code = 'a' WHERE code = 'b'
      INSERT INTO home VALUES (1)
      """;

  private static final String MIGRATION =
      """
      UPDATE t SET v = random()
      ALTER TABLE t ADD COLUMN extra DEFAULT 5
      UPDATE t SET extra = random() WHERE id % 2 = 0
      ALTER TABLE t DROP COLUMN v
      ALTER TABLE named RENAME COLUMN k TO label
      UPDATE named SET label = label || 'x'
      ALTER TABLE child RENAME TO kid
      UPDATE kid SET n = 2 WHERE id < 20
      CREATE TABLE fresh (id int PRIMARY KEY, r)
      INSERT INTO fresh SELECT id, 1 FROM t
      CREATE INDEX by_r ON fresh (r)
      UPDATE fresh SET r = random()
      INSERT INTO days SELECT id, 7 FROM t
      DROP TABLE copies
      """;

  private static final String BATCH_SCHEMA =
      """
      CREATE TABLE loaded (id int PRIMARY KEY, v, s text DEFAULT 'it', n numeric, twice AS (id * 2))
      CREATE TABLE numbered (id INTEGER PRIMARY KEY AUTOINCREMENT, n int, v)
      CREATE TABLE clustered (id int PRIMARY KEY, v) WITHOUT ROWID
      CREATE TABLE lucky (id int PRIMARY KEY, v, r DEFAULT (random()))
      CREATE TABLE swapped (id int PRIMARY KEY on conflict replace, v)
      CREATE TABLE dependent (id int PRIMARY KEY REFERENCES swapped (id) ON DELETE CASCADE)
      INSERT INTO swapped SELECT id, 0 FROM t
      INSERT INTO dependent SELECT id FROM t
      INSERT INTO loaded (id, v) SELECT -id, id FROM t
      """;

  /** The second parameter of a batch's entries, by turns. */
  private static final List<Object> VALUES =
      Arrays.asList(
          null,
          7,
          1L << 40,
          0.1,
          Double.NaN,
          true,
          "12",
          "a\0b",
          "\uD800",
          "",
          new byte[0],
          new byte[] {0, -1},
          new BigDecimal("1.10"),
          new UUID(1, 2),
          LocalDate.of(2025, 1, 2),
          new Timestamp(1_700_000_000_123L));

  private static Cluster create(Cluster cluster) throws SQLException {
    cluster.withShards(SHARDS).with("foreign_keys", "on").sherd().script(SCHEMA);
    return cluster;
  }

  @OnEachBackend(only = SQLITE)
  void rowsThatNoStatementCouldMakeAgainComeBack(Cluster cluster) throws Exception {
    List<String> expected = kill(create(cluster), ROWS, 2);
    assertThat(cluster.sherd().count("audit")).isEqualTo(1);
    cluster.sherd().rows("SELECT COUNT(*) FROM t");
    assertThat(stored(cluster)).containsExactlyInAnyOrderElementsOf(expected);
  }

  @OnEachBackend(only = SQLITE)
  void aMigrationComesBackWhenTheClusterOpensWithoutItsFlags(Cluster cluster) throws Exception {
    create(cluster).disconnect();
    List<String> expected = kill(cluster, MIGRATION, 2);
    Files.delete(Path.of(cluster.databases().url(0).replace("jdbc:sqlite:", "") + "-sherd-commit"));
    cluster.sherd();
    assertThat(stored(cluster)).containsExactlyInAnyOrderElementsOf(expected);

    // The renamed and new tables are journaled like the others.
    expected =
        kill(cluster, "UPDATE kid SET n = 3\nDELETE FROM fresh WHERE id > 9\nDELETE FROM days", 3);
    cluster.sherd().rows("SELECT COUNT(*) FROM t");
    assertThat(stored(cluster)).containsExactlyInAnyOrderElementsOf(expected);
  }

  @OnEachBackend(only = SQLITE)
  void aBatchComesBackFromItsStatements(Cluster cluster) throws Exception {
    create(cluster).sherd().script(BATCH_SCHEMA);
    List<String> expected =
        kill(
            cluster,
            """
            100: INSERT INTO loaded (id, v) VALUES (?, ?)
            200: insert into loaded (id, s, n) values (?, ?, '1.50')
            SAVEPOINT s
            300: INSERT INTO loaded (id, v) VALUES (?, ?)
            ROLLBACK TO s
            100: INSERT INTO numbered (n, v) VALUES (?, ?)
            100: INSERT INTO clustered VALUES (?, ?)
            UPDATE loaded SET v = random() WHERE id % 7 = 0
            DELETE FROM loaded WHERE id % 11 = 0
            """,
            2);
    assertThat(
            cluster
                .shard(0)
                .number(
                    "SELECT COUNT(*) FROM sherd_redo WHERE instr(body, CAST('OR REPLACE' AS blob))"))
        .isEqualTo(4 * 2);
    cluster.sherd().rows("SELECT COUNT(*) FROM loaded");
    assertThat(stored(cluster)).containsExactlyInAnyOrderElementsOf(expected);
  }

  @OnEachBackend(only = SQLITE)
  void aBatchThatCouldGiveOtherRowsComesBackFromItsRows(Cluster cluster) throws Exception {
    create(cluster).sherd().script(BATCH_SCHEMA);
    for (String script :
        List.of(
            "100: INSERT INTO lucky (id, v) VALUES (?, ?)",
            "100: INSERT INTO loaded (id, v, n) VALUES (?, ?, random())",
            "1: INSERT INTO swapped VALUES (?, ?)",
            "DELETE FROM loaded WHERE id >= 100\n100: INSERT INTO loaded (id, v) VALUES (?, ?)",
            // The batch fails on its last rows, and the journal must go on after it.
            "50: INSERT INTO loaded (id, v) VALUES (?, ?)\nUPDATE loaded SET n = random()")) {
      List<String> expected = kill(cluster, script, 2);
      cluster.sherd().rows("SELECT COUNT(*) FROM t");
      assertThat(stored(cluster)).as(script).containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @OnEachBackend(only = SQLITE)
  void aBatchOfDatesThatTheDriverFormatsComesBack(Cluster cluster) throws Exception {
    create(cluster.with("date_class", "text")).sherd().script(BATCH_SCHEMA);
    List<String> expected = kill(cluster, "100: INSERT INTO loaded (id, v) VALUES (?, ?)", 2);
    cluster.sherd().rows("SELECT COUNT(*) FROM t");
    assertThat(stored(cluster)).containsExactlyInAnyOrderElementsOf(expected);
  }

  @OnEachBackend(only = SQLITE)
  void aKillBeforeTheFirstCommitLeavesNothing(Cluster cluster) throws Exception {
    List<String> before = stored(create(cluster));
    kill(cluster, ROWS, 1);
    cluster.sherd().rows("SELECT COUNT(*) FROM t");
    assertThat(stored(cluster)).containsExactlyInAnyOrderElementsOf(before);
    assertThat(cluster.sherd().execute("UPDATE t SET v = 0")).isEqualTo(40);
  }

  /** It looked before the commit was cut off, and then got the file before anyone had replayed. */
  @OnEachBackend(only = SQLITE)
  void aWriterThatWasWaitingForTheFileIsNotOverwritten(Cluster cluster) throws Exception {
    int key = create(cluster).keyOn(2);
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client writer = cluster.connectAsAnotherJvm();
      AtomicBoolean first = new AtomicBoolean(true);
      driver.set(
          (call, proceed) -> {
            if (call.sql().contains("v + 1000") && first.getAndSet(false)) {
              kill(cluster, "UPDATE t SET v = v + 100", 2);
            }
            return proceed.call();
          });
      assertThat(writer.execute("UPDATE t SET v = v + 1000 WHERE id = ?", key)).isEqualTo(1);
      assertThat(first).isFalse();
    }
    assertThat(cluster.sherd().number("SELECT v FROM t WHERE id = ?", key)).isEqualTo(key + 1100);
  }

  @OnEachBackend(only = SQLITE)
  void whatTheJournalCouldNotNameIsRefused(Cluster cluster) throws Exception {
    create(cluster)
        .refusesWith("0A000", "CREATE TABLE hides (id int PRIMARY KEY, _ROWID_ int)", "_rowid_");
    String columns = IntStream.range(0, 17).mapToObj(i -> "c" + i).collect(joining(", "));
    cluster.refusesWith(
        "54000",
        "CREATE TABLE wide (" + columns + ", PRIMARY KEY (" + columns + ")) WITHOUT ROWID",
        "16 columns");
  }

  /** Returns what the files held inside the transaction, just before it began to commit. */
  private static List<String> kill(Cluster cluster, String script, int beforeCommit)
      throws IOException {
    try (RunningJvm victim =
        Jvm.start(
            Victim.class, cluster.url(), cluster.databases().url(0), script, "" + beforeCommit)) {
      List<String> lines = new ArrayList<>();
      for (String line = victim.receive();
          !line.equals(Tripwire.STOPPED);
          line = victim.receive()) {
        lines.add(line);
      }
      return lines;
    }
  }

  private static List<String> stored(Cluster cluster) throws SQLException {
    List<String> lines = new ArrayList<>();
    for (int shard = 0; shard < SHARDS; shard++) {
      lines.addAll(dump(cluster.shard(shard).connection()));
    }
    return lines;
  }

  /** Every definition and row of a file but the commit's own, with types, bytes and rowids. */
  private static List<String> dump(Connection connection) throws SQLException {
    Client file = new Client(SQLITE, connection);
    List<String> lines =
        new ArrayList<>(file.lines("SELECT sql FROM sqlite_master WHERE sql NOT NULL"));
    String tables =
        "SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND name NOT LIKE 'sqlite%' AND"
            + " name NOT IN ('sherd_journal', 'sherd_redo', 'sherd_applied')";
    for (List<Object> table : file.rows(tables).values()) {
      String values =
          file.lines("SELECT name FROM pragma_table_xinfo(?)", table.get(0)).stream()
              .map(
                  "typeof(\"%1$s\"), iif(typeof(\"%1$s\") = 'real', \"%1$s\", hex(\"%1$s\"))"
                      ::formatted)
              .collect(joining(", ", table.get(1).equals(0) ? "_rowid_, " : "", ""));
      for (String row : file.lines("SELECT " + values + " FROM " + table.get(0))) {
        lines.add(table.get(0) + " " + (row.length() > 300 ? row.hashCode() : row));
      }
    }
    long shard = file.number("SELECT shard FROM sherd_shard");
    return lines.stream().map(line -> shard + " " + line.replace('\n', ' ')).toList();
  }

  /** Runs a script in a transaction, prints the files, and stops before one of their commits. */
  static final class Victim {
    public static void main(String[] arguments) throws SQLException {
      Tripwire tripwire = new Tripwire(arguments[1]);
      Set<Connection> writers = ConcurrentHashMap.newKeySet();
      new Interceptor(arguments[1])
          .set(
              (call, proceed) -> {
                if (call.sql().contains("__g")
                    && call.sql().matches("(?i)(INSERT|UPDATE|DELETE).*")) {
                  writers.add(call.connection());
                }
                return proceed.call();
              });
      try (Client client = new Client(SQLITE, DriverManager.getConnection(arguments[0]))) {
        client.execute("PRAGMA case_sensitive_like = ON");
        client.connection().setAutoCommit(false);
        for (String line : arguments[2].lines().toList()) {
          run(client, line);
        }
        for (Connection writer : writers) {
          dump(writer).forEach(System.out::println);
        }
        tripwire.arm(Tripwire.Step.COMMIT, Integer.parseInt(arguments[3]));
        client.connection().commit();
      }
    }

    /**
     * A number and a colon ask for a batch of 100 entries, whose first parameter counts from it.
     */
    private static void run(Client client, String line) throws SQLException {
      String[] batch = line.split(": ", 2);
      if (batch.length == 1) {
        client.execute(line);
        return;
      }
      int first = Integer.parseInt(batch[0]);
      try {
        client.batch(
            batch[1],
            IntStream.range(first, first + 100)
                .mapToObj(i -> Arrays.asList(i, VALUES.get(i % VALUES.size())))
                .toList());
      } catch (BatchUpdateException e) {
        assertThat(e.getMessage()).contains("UNIQUE");
      }
    }
  }
}
