package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Overlap;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;

/** Global indexes lead to rows, hold unique keys across shards, and follow every kind of write. */
class GlobalIndexTest {
  private static final String BY_DAY = "DISTRIBUTED BY HASH(team) PARTITION BY VALUE(day)";

  private static void createUsers(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE users (id int PRIMARY KEY, email varchar(40) UNIQUE, team int NOT NULL, day int NOT NULL, n int DEFAULT 0)",
        BY_DAY);
    twin.execute(
        "INSERT INTO users (id, email, team, day)"
            + Sql.values(1, 30, i -> i + ", 'u" + i + "', " + i % 7 + ", " + i % 3));
  }

  @OnEachBackend
  void aLookUpVisitsTheIndexAndThenOnlyTheRow(Twin twin) throws SQLException {
    createUsers(twin);
    twin.create("CREATE TABLE notes (team int, body varchar(9))", "DISTRIBUTED BY HASH(team)");
    twin.execute("INSERT INTO notes" + Sql.values(0, 9, i -> i + ", 'x'"));
    for (String sql :
        List.of(
            "SELECT * FROM users WHERE id = 8",
            "SELECT * FROM users WHERE email = 'u8' AND n = 0",
            "SELECT body FROM notes JOIN users ON notes.team = users.team WHERE email = 'u8'",
            "UPDATE users SET n = 1 WHERE id = 8",
            "DELETE FROM users WHERE email = 'u8'")) {
      Rows route = twin.sherd().rows("EXPLAIN ROUTE " + sql);
      assertThat(route.values()).as(sql).hasSize(2);
      assertThat(route.column("tables").get(0)).startsWith("sherd_index_");
      assertThat(route.column("tables").get(1)).endsWith("users__g1__p2");
      assertThat(route.column("shard").get(1)).isEqualTo("" + twin.cluster().shardOf(1));
    }
    twin.queries(
        """
        SELECT * FROM users WHERE id = 8
        SELECT * FROM users WHERE id IN (1, 2, 99, NULL)
        SELECT count(*), max(n) FROM users WHERE id = 99
        SELECT id FROM users WHERE email = 'u3' OR email = 'u4' OR id = 5
        SELECT id FROM users WHERE id = '7' AND day = 1
        SELECT a.id, b.id FROM users a LEFT JOIN users b ON b.id = 9 AND b.team = a.team WHERE a.id IN (2, 3)
        SELECT n.team, u.id FROM notes n LEFT JOIN users u ON n.team = u.team AND u.email = 'u8'
        SELECT id FROM users WHERE id IN (SELECT team FROM notes WHERE team < 3)
        SELECT id FROM users WHERE email = 'U5'
        """);
    twin.query("SELECT * FROM users WHERE email = ?", "u9");
    assertThat(twin.sherd().tables()).containsExactlyInAnyOrder("users", "notes");
  }

  @OnEachBackend
  void aViolationLooksLikeTheBackendsOwn(Twin twin) throws SQLException {
    createUsers(twin);
    for (String sql :
        List.of(
            "INSERT INTO users VALUES (1, 'new', 5, 2, 0)",
            "INSERT INTO users VALUES (99, 'u1', 5, 2, 0)",
            "UPDATE users SET email = 'u2' WHERE id = 3")) {
      SQLException ours = twin.fails(sql);
      SQLException theirs = assertRefused(() -> twin.plain().execute(sql));
      assertThat(ours.getMessage().replaceAll("\\(conn=\\d+\\) ", ""))
          .startsWith(theirs.getMessage().replaceAll("\\(conn=\\d+\\) ", ""));
    }
    twin.fails("INSERT INTO users VALUES (50, 'same', 1, 1, 0), (51, 'same', 2, 2, 0)");
    twin.execute("INSERT INTO users VALUES (50, NULL, 1, 1, 0), (51, NULL, 2, 2, 0)");
    twin.executeOrFail(Sql.of("INSERT INTO users VALUES (52, 'U1 ', 3, 0, 0)"));
  }

  @OnEachBackend
  void everyKindOfWriteKeepsTheIndex(Twin twin) throws SQLException {
    createUsers(twin);
    twin.script(
        """
        UPDATE users SET email = 'v1' WHERE id = 1
        UPDATE users SET email = NULL WHERE id = 2
        UPDATE users SET team = team + 1, day = 5 WHERE id < 10
        UPDATE users SET id = id + 100 WHERE id BETWEEN 10 AND 14
        DELETE FROM users WHERE team = 3
        INSERT INTO users (id, email, team, day) SELECT id + 200, NULL, team + 1, day FROM users
        [sqlite postgresql] INSERT INTO users VALUES (300, 'u20', 1, 1, 0), (301, 'fresh', 1, 1, 0) ON CONFLICT (email) DO NOTHING
        [sqlite postgresql] INSERT INTO users VALUES (20, 'other', 2, 2, 0) ON CONFLICT DO NOTHING
        [sqlite postgresql] INSERT INTO users VALUES (302, 'u21', 4, 1, 7) ON CONFLICT (email) DO UPDATE SET n = excluded.n + users.id
        [sqlite postgresql] INSERT INTO users VALUES (22, 'moved', 5, 4, 7), (303, 'x', 1, 1, 1) ON CONFLICT (id) DO UPDATE SET email = excluded.email, team = excluded.team, day = excluded.day
        [sqlite] INSERT OR IGNORE INTO users VALUES (23, 'y', 1, 1, 1), (304, 'z', 1, 1, 1)
        [mariadb mysql] INSERT IGNORE INTO users VALUES (23, 'y', 1, 1, 1), (304, 'z', 1, 1, 1)
        [mariadb mysql] INSERT INTO users VALUES (302, 'u21', 4, 1, 7) ON DUPLICATE KEY UPDATE n = VALUES(n) + id
        [mariadb mysql] INSERT INTO users VALUES (22, 'moved', 5, 4, 7), (303, 'x', 1, 1, 1) ON DUPLICATE KEY UPDATE id = VALUES(id), email = VALUES(email), team = VALUES(team)
        [sqlite mariadb mysql] REPLACE INTO users VALUES (25, 'u26', 0, 0, 9)
        """);
    twin.batch(
        "INSERT INTO users VALUES (?, ?, ?, 0, 0)",
        List.of(List.of(400, "a", 1), List.of(401, "b", 2)));
    twin.batch(
        "UPDATE users SET email = ? WHERE id = ?", List.of(List.of("c", 400), List.of("a", 401)));
    twin.batch("DELETE FROM users WHERE email = ?", List.of(List.of("a"), List.of("a")));
    twin.assertSameTables();
    assertThat(twin.sherd().lines("CHECK TABLE users")).containsExactly("users|check|status|OK");
    twin.sherd().execute("TRUNCATE TABLE users");
    twin.plain().execute("DELETE FROM users");
    twin.execute("INSERT INTO users VALUES (1, 'u30', 1, 1, 1)");
  }

  @OnEachBackend
  void anUpdateOfOtherValuesWritesNoEntry(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      createUsers(twin);
      List<String> sent = new CopyOnWriteArrayList<>();
      driver.set(
          (call, proceed) -> {
            sent.add(call.sql());
            return proceed.call();
          });
      twin.execute(
          "UPDATE users SET email = ?, team = ?, day = ?, n = ? WHERE id = ?", "u8", 1, 2, 5, 8);
      assertThat(sent).noneMatch(sql -> sql.matches("(?s).*(INSERT|DELETE).*sherd_index.*"));
      twin.execute("UPDATE users SET email = ? WHERE id = ?", "changed", 8);
      assertThat(sent)
          .filteredOn(sql -> sql.matches("(?s).*(INSERT|DELETE).*sherd_index.*"))
          .hasSize(2);
    }
  }

  @OnEachBackend
  void ofTwoJvmsThatRaceForAValueOneWins(Cluster cluster) throws Exception {
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE, n int)");
    List<Client> clients = List.of(cluster.connectAsAnotherJvm(), cluster.connectAsAnotherJvm());
    String upsert =
        cluster
            .backend()
            .pick(
                "ON CONFLICT (code) DO UPDATE SET n = t.n + 1",
                "ON CONFLICT (code) DO UPDATE SET n = t.n + 1",
                "ON DUPLICATE KEY UPDATE n = n + 1");
    CyclicBarrier together = new CyclicBarrier(2);
    List<Integer> wins =
        Threads.run(
            2,
            jvm ->
                () -> {
                  int won = 0;
                  for (int code = 0; code < 20; code++) {
                    together.await(30, TimeUnit.SECONDS);
                    try {
                      won +=
                          clients
                              .get(jvm)
                              .execute("INSERT INTO t VALUES (?, ?, 0)", code * 2 + jvm, code);
                    } catch (SQLException e) {
                      assertThat(e.getMessage()).containsPattern("(?i)duplicate|unique");
                    }
                    together.await(30, TimeUnit.SECONDS);
                    clients
                        .get(jvm)
                        .execute(
                            "INSERT INTO t VALUES (?, ?, 1) " + upsert,
                            100 + code * 2 + jvm,
                            100 + code);
                  }
                  return won;
                });
    assertThat(wins.get(0) + wins.get(1)).isEqualTo(20);
    assertThat(cluster.sherd().lines("SELECT n, COUNT(*) FROM t GROUP BY n ORDER BY n"))
        .containsExactly("0|20", "2|20");
  }

  @OnEachBackend
  void aWriteFindsARowThatIsNewerThanItsTransaction(Cluster cluster) throws Exception {
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE, n int)");
    Client early = cluster.connect();
    early.connection().setAutoCommit(cluster.backend() == Backend.SQLITE);
    early.rows("SELECT * FROM t");
    cluster.sherd().execute("INSERT INTO t VALUES (1, 7, 0)");
    assertThat(early.execute("UPDATE t SET n = 1 WHERE code = 7")).isEqualTo(1);
    assertThat(early.execute("DELETE FROM t WHERE code = 7")).isEqualTo(1);
    early.connection().setAutoCommit(true);
  }

  @OnEachBackend
  void uniqueEntriesStayUntilTheirPartitionIsDropped(Cluster cluster) throws Exception {
    Client client = cluster.sherd();
    client.execute(
        "CREATE TABLE t (id int PRIMARY KEY, team int, day int) " + BY_DAY + " LIFECYCLE 2");
    client.execute("INSERT INTO t VALUES (1, 1, 1), (2, 2, 2), (10, 3, 1)");
    client.execute("INSERT INTO t VALUES (3, 3, 3)");
    assertThat(client.lines("SELECT * FROM t WHERE id = 1")).isEmpty();
    assertRefused(() -> client.execute("INSERT INTO t VALUES (1, 2, 3)"));
    client.execute("ALTER TABLE t LIFECYCLE 3");
    assertThat(client.lines("SELECT * FROM t WHERE id = 1")).containsExactly("1|1|1");

    client.execute("INSERT INTO t VALUES (4, 4, 4)");
    cluster.advanceClock(Duration.ofHours(25));
    Await.untilPasses(() -> client.execute("INSERT INTO t VALUES (1, 2, 3), (10, 2, 3)"));
    client.execute("ALTER TABLE t DROP PARTITION (2)");
    client.execute("INSERT INTO t VALUES (2, 1, 4)");
  }

  @OnEachBackend
  void aRangeIndexServesRangesAndPrefixes(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id int PRIMARY KEY, name varchar(20), score int)");
    twin.execute(
        "INSERT INTO t"
            + Sql.values(
                0,
                51,
                i ->
                    i
                        + ", '"
                        + (char) ((i < 26 ? 'a' : 'A') + i % 26)
                        + "x"
                        + i
                        + "', "
                        + (i % 9 == 0 ? null : i)));
    twin.sherd()
        .execute(
            "CREATE GLOBAL INDEX by_name ON t (name) DISTRIBUTED BY RANGE(name) SPLIT AT ('g', 'n', 't')");
    twin.sherd()
        .execute(
            "CREATE GLOBAL INDEX by_score ON t (score, name) DISTRIBUTED BY RANGE(score) SPLIT AT (10, 20)");
    twin.queries(
        """
        SELECT id FROM t WHERE name LIKE 'h%'
        SELECT id FROM t WHERE name LIKE 'Hx_'
        SELECT id FROM t WHERE name LIKE '%7'
        SELECT id FROM t WHERE name NOT LIKE 'h%'
        SELECT id FROM t WHERE name BETWEEN 'f' AND 'i'
        SELECT id FROM t WHERE score > 48 OR score < 2
        SELECT id FROM t WHERE score >= 10 AND score < 12 AND name > 'A'
        SELECT id FROM t WHERE score IS NULL OR score = 4
        """);
    assertThat(
            twin.sherd()
                .rows("EXPLAIN ROUTE SELECT * FROM t WHERE score BETWEEN 11 AND 11")
                .column("shard"))
        .containsExactly("1", "" + twin.cluster().shardOf(11));
    Rows prefix = twin.sherd().rows("EXPLAIN ROUTE SELECT * FROM t WHERE name LIKE 'hx7%'");
    // SQLite's LIKE also finds upper case, which sorts lower, and blobs, which sort last.
    assertThat(prefix.column("shard")).hasSize(twin.backend().pick(4, 2, 2)).contains("1");
  }

  @OnEachBackend
  void anIndexFollowsItsTableThroughDdl(Twin twin) throws SQLException {
    createUsers(twin);
    twin.sherd().execute("CREATE GLOBAL INDEX by_n ON users (n, email)");
    twin.script(
        """
        ALTER TABLE users RENAME COLUMN email TO mail
        ALTER TABLE users RENAME TO people
        [postgresql] ALTER TABLE people ALTER mail TYPE varchar(90)
        [mariadb mysql] ALTER TABLE people MODIFY mail varchar(90)
        """);
    twin.execute(
        "INSERT INTO people VALUES (77, ?, 1, 1, 3)", "x".repeat(twin.backend().pick(9, 80, 80)));
    twin.fails("INSERT INTO people VALUES (78, 'u1', 2, 2, 2)");
    twin.query("SELECT id FROM people WHERE mail = 'u1' AND n = 0");

    String ddl = twin.sherd().ddl("people");
    assertThat(ddl)
        .containsPattern(
            "CREATE GLOBAL INDEX .by_n. ON .*people. \\(.n., .mail.\\) DISTRIBUTED BY HASH");
    twin.sherd().execute("DROP INDEX by_n" + (twin.backend().isMySqlFamily() ? " ON people" : ""));
    assertThat(hiddenTables(twin)).hasSize(2);
    twin.execute("DROP TABLE people");
    assertThat(hiddenTables(twin)).isEmpty();
    twin.sherd().execute(ddl);
    assertThat(hiddenTables(twin)).hasSize(3);
    twin.sherd().execute("DROP TABLE people");
  }

  private static List<String> hiddenTables(Twin twin) throws SQLException {
    return twin.cluster().shard(1).tables().stream()
        .filter(name -> name.startsWith("sherd_index"))
        .toList();
  }

  @OnEachBackend
  void whatAnIndexCannotFollowIsRefused(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    assertThat(
            client.warnings(
                "CREATE TABLE t (id int PRIMARY KEY, a varchar(9) UNIQUE, b int, c int GENERATED ALWAYS AS (b + 1) STORED)"))
        .anyMatch(warning -> warning.contains("global index"));
    client.execute("INSERT INTO t (id, a) VALUES (1, 'x')");
    Faults.checkEach(
        Sql.lines(
            cluster.backend(),
            """
            CREATE GLOBAL INDEX i ON t (c)
            [sqlite postgresql] CREATE GLOBAL INDEX i ON t (lower(a))
            [postgresql] ALTER TABLE t ADD UNIQUE (b) DEFERRABLE
            [postgresql] CREATE TABLE u (id int PRIMARY KEY, a int UNIQUE NULLS NOT DISTINCT)
            [postgresql] ALTER TABLE t ALTER a TYPE varchar(2)
            [postgresql mariadb mysql] UPDATE t SET a = DEFAULT
            [mariadb mysql] CREATE TABLE u (id int PRIMARY KEY, at timestamp NULL ON UPDATE CURRENT_TIMESTAMP UNIQUE)
            [mariadb mysql] UPDATE IGNORE t SET a = 'y'
            [mariadb mysql] INSERT INTO t (id, a) VALUES (1, 'y') ON DUPLICATE KEY UPDATE id = 2, a = 'z'
            [sqlite] CREATE TABLE u (id int PRIMARY KEY, a int UNIQUE ON CONFLICT REPLACE)
            [sqlite] UPDATE OR REPLACE t SET a = 'y'
            [sqlite] INSERT INTO t (id) VALUES (1) ON CONFLICT (id) DO NOTHING ON CONFLICT (a) DO NOTHING
            """),
        sql -> cluster.refusesWith("0A000", sql));
  }

  @OnEachBackend(only = Backend.POSTGRESQL_AS_INSTALLED)
  void anIndexNeedsAtomicCommits(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (id int, a int) DISTRIBUTED BY HASH(id)");
    for (String sql : List.of("CREATE UNIQUE INDEX i ON t (a)", "CREATE GLOBAL INDEX i ON t (a)")) {
      cluster.refusesWith("0A000", sql, "max_prepared_transactions", "sherd.constraints=local");
    }
  }

  @OnEachBackend
  void aConflictIsSoughtByTheValueAsStored(Twin twin) throws SQLException {
    twin.script(
        """
        CREATE TABLE t (id int PRIMARY KEY, e varchar(9) UNIQUE, p decimal(6, 2) UNIQUE, n int)
        INSERT INTO t VALUES (1, 'ann', 1.01, 0), (2, 'bob', 2, 0), (3, '009', 3, 0), (4, '8', 4, 0)
        [sqlite mariadb mysql] REPLACE INTO t VALUES (10, 0, 10, 0)
        [mariadb mysql] INSERT INTO t VALUES (11, 9, 11, 0), (12, 8, 12, 0), (13, 'x', 1.011, 0) ON DUPLICATE KEY UPDATE n = 1
        [sqlite postgresql] INSERT INTO t VALUES (11, 9, 11, 0), (12, 8, 12, 0) ON CONFLICT (e) DO UPDATE SET n = 1
        [sqlite postgresql] INSERT INTO t VALUES (13, 'x', 1.011, 0) ON CONFLICT (p) DO UPDATE SET n = 1
        """);
    if (twin.backend().isPostgres()) {
      twin.fails(
          "INSERT INTO t VALUES (20, 'y', 20, 0), (21, 'y', 21, 0) ON CONFLICT (e) DO UPDATE SET n = 1");
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aWriteFollowsARowThatMovesMeanwhile(Cluster cluster) throws Exception {
    Client client = cluster.sherd();
    client.script("CREATE TABLE t (id int PRIMARY KEY, k int, n int) DISTRIBUTED BY HASH(k)");
    client.execute("INSERT INTO t VALUES (1, ?, 0), (2, ?, 0)", cluster.keyOn(3), cluster.keyOn(3));
    String move = "UPDATE t SET k = %d WHERE id = 1";
    assertThat(
            Overlap.run(
                cluster, move.formatted(cluster.keyOn(0)), "UPDATE t SET n = n + 1 WHERE id = 1"))
        .isOne();
    assertThat(
            Overlap.run(
                cluster,
                move.formatted(cluster.keyOn(1)),
                "UPDATE t SET n = n + 1 WHERE id IN (1, 2)"))
        .isEqualTo(2);
    assertThat(client.number("SELECT sum(n) FROM t")).isEqualTo(3);
    assertThat(Overlap.run(cluster, move.formatted(cluster.keyOn(2)), "DELETE FROM t WHERE id = 1"))
        .isOne();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void entriesOutliveNoChangeOfTheirTable(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    boolean postgres = cluster.backend().isPostgres();
    client.script(
        "CREATE TABLE t (a int, b int NOT NULL, e int UNIQUE, k int, CONSTRAINT pk PRIMARY KEY (k, a)) DISTRIBUTED BY HASH(k)\nINSERT INTO t VALUES (1, 2, 3, 4)");
    cluster.refusesWith(
        "0A000",
        "ALTER TABLE t DROP "
            + (postgres ? "CONSTRAINT pk" : "PRIMARY KEY")
            + ", ADD PRIMARY KEY (k, b)",
        "primary key");
    client.script("ALTER TABLE t RENAME COLUMN a TO c\nALTER TABLE t DROP COLUMN e");
    assertThat(cluster.shard(1).tables()).noneMatch(name -> name.startsWith("sherd_index"));
    cluster.refusesWith(
        "0A000",
        "CREATE TABLE u (k int, e int UNIQUE, x "
            + (postgres
                ? "int GENERATED ALWAYS AS (k + 1) STORED"
                : "timestamp(6) DEFAULT now(6) ON UPDATE now(6)")
            + ", PRIMARY KEY (k, x)) DISTRIBUTED BY HASH(k)",
        "computes x");
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void aKeyThatOldRowsCanBreakComesAlone(Twin twin) throws SQLException {
    twin.script("CREATE TABLE t (id int PRIMARY KEY, b int)\nINSERT INTO t VALUES (1, 1), (2, 1)");
    twin.cluster()
        .refusesWith("0A000", "ALTER TABLE t ADD COLUMN u int DEFAULT 7 UNIQUE", "of its own");
    twin.cluster()
        .refusesWith("0A000", "ALTER TABLE t ADD COLUMN u int, ADD UNIQUE (b)", "of its own");
    twin.script(
        "ALTER TABLE t ADD COLUMN u int UNIQUE, ADD COLUMN w int, ADD FOREIGN KEY (w) REFERENCES t (id)");
  }
}
