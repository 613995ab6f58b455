package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Threads;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.stream.IntStream;

/** What only SQLite does, and programs rely on. */
class SqliteDialectTest {
  private static void createTables(Twin twin) throws SQLException {
    twin.create("CREATE TABLE a (id integer PRIMARY KEY, n int)", "DISTRIBUTED BY HASH(id)");
    twin.create("CREATE TABLE b (id integer PRIMARY KEY, n int)", "DISTRIBUTED BY HASH(id)");
    twin.script(
        """
        INSERT INTO a VALUES (1, 7), (2, 6), (3, 5), (4, 4), (5, 3), (6, 2), (7, 1)
        INSERT INTO b VALUES (1, 1), (2, 2), (3, 2), (4, NULL)
        """);
  }

  @OnEachBackend(only = SQLITE)
  void aSubqueryKeepsItsOrder(Twin twin) throws SQLException {
    createTables(twin);
    twin.orderedQueries(
        """
        SELECT group_concat(id) FROM (SELECT id FROM a ORDER BY id DESC)
        SELECT * FROM (SELECT id FROM a ORDER BY id DESC) LIMIT 2
        WITH o AS (SELECT id FROM a ORDER BY n) SELECT json_group_array(id) FROM o WHERE id > 1
        """);
  }

  @OnEachBackend(only = SQLITE)
  void positionsAliasesAndRowidsMeanWhatTheyDoInOneFile(Twin twin) throws SQLException {
    createTables(twin);
    twin.orderedQueries(
        """
        SELECT id FROM a ORDER BY 0x1 DESC
        SELECT a.id FROM a UNION SELECT b.n FROM b ORDER BY a.id
        SELECT id + 1 FROM a UNION SELECT n FROM b ORDER BY id + 1
        SELECT n FROM a WHERE rowid = 2
        SELECT id FROM a WHERE (id, n - 5) NOT IN b ORDER BY id
        SELECT a.id FROM a, b WHERE (a.n = b.n AND a.id = 6) OR (a.n = b.n AND b.id = 1) ORDER BY 1
        SELECT a.n, b.id FROM a JOIN b ON b.n = a.rowid ORDER BY b._rowid_
        SELECT a.n AS k, b.id FROM a LEFT JOIN b ON b.n = k ORDER BY 1, 2
        """);
  }

  @OnEachBackend(only = SQLITE)
  void anAggregateOverAJoinOfPartitionsKeepsItsLabels(Twin twin) throws SQLException {
    createTables(twin);
    twin.create(
        "CREATE TABLE p (id integer, day int, v int)",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    twin.execute("INSERT INTO p VALUES (1, 1, 5), (1, 2, 6), (2, 1, 7), (3, 3, 8), (9, 3, 1)");
    twin.queries(
        """
        SELECT a.id, sum(v), max(p.day) + a.n FROM a JOIN p ON p.id = a.id GROUP BY a.id
        SELECT day, count(*) FROM a JOIN p USING (id) GROUP BY day HAVING sum(n) > 5
        SELECT sum(w) FROM (SELECT v * n AS w FROM a JOIN p ON p.id = a.id) AS weighted
        SELECT DISTINCT day FROM a LEFT JOIN p ON p.id = a.id WHERE a.id = 1
        """);
  }

  @OnEachBackend(only = SQLITE)
  void returningKeepsEachValuesOwnType(Twin twin) throws SQLException {
    twin.create("CREATE TABLE q (id int, x)", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO q VALUES (1, '1'), (2, 1), (3, 1.0)");
    assertThat(twin.query("UPDATE q SET id = id + 5 RETURNING id, x, typeof(x)").lines())
        .hasSize(3);
  }

  @OnEachBackend(only = SQLITE)
  void misusedAggregatesAndNullKeysFailAsInOneFile(Twin twin) throws SQLException {
    createTables(twin);
    twin.fails("UPDATE b SET id = max(id) + 100");
    twin.fails("UPDATE b SET id = row_number() OVER () + 100");
    twin.fails("INSERT INTO b VALUES (count(*) + 100, 1)");
    twin.cluster().refusesWith("23502", "UPDATE a SET id = NULL WHERE id = 1", "a");
  }

  @OnEachBackend(only = SQLITE)
  void conflictClausesNeitherLoseRowsNorSplitCopies(Twin twin) throws SQLException {
    createTables(twin);
    Cluster cluster = twin.cluster();
    twin.create(
        "CREATE TABLE k (id int, n int NOT NULL ON CONFLICT IGNORE)", "DISTRIBUTED BY HASH(id)");
    twin.create(
        "CREATE TABLE c (id int PRIMARY KEY, d NOT NULL DEFAULT (random()))",
        "DISTRIBUTED BY BROADCAST");
    twin.execute("INSERT INTO k VALUES (1, 1), (2, 2)");
    cluster.refusesWith(
        "0A000", "UPDATE k SET n = nullif(n, 1) WHERE id IN (SELECT n FROM b) RETURNING *", "k");
    cluster.refusesWith("0A000", "INSERT OR REPLACE INTO c VALUES (1, NULL)", "upsert");
    cluster.refusesWith("0A000", "UPDATE OR REPLACE a SET id = id + 1", "plain UPDATE");
    cluster.refusesWith(
        "0A000",
        "WITH b AS (SELECT 1 AS id, 1 AS n) DELETE FROM b WHERE n IN (SELECT n FROM a)",
        "Rename");
  }

  @OnEachBackend(only = SQLITE)
  void aDeferredForeignKeyFailsBeforeAnyShardCommits(Twin twin) throws SQLException {
    createTables(twin);
    twin.execute("PRAGMA foreign_keys = ON");
    twin.create(
        "CREATE TABLE child (a_id integer REFERENCES a (id) DEFERRABLE INITIALLY DEFERRED)",
        "DISTRIBUTED BY HASH(a_id)");
    for (int orphan = 20; orphan < 30; orphan++) {
      twin.fails("INSERT INTO child VALUES (1), (2), (3), (4), (5), (6), (7), (" + orphan + ")");
    }
    assertThat(twin.sherd().count("child")).isZero();
  }

  @OnEachBackend(only = SQLITE)
  void aTransactionCannotWriteAfterWhatItReadHasChanged(Twin twin) throws SQLException {
    createTables(twin);
    Cluster cluster = twin.cluster();
    long read = cluster.keyOn(0);
    long written = cluster.keyOn(1);
    Client late = cluster.connect();
    late.connection().setAutoCommit(false);
    late.rows("SELECT n FROM a WHERE id = ?", read);
    twin.execute("INSERT OR REPLACE INTO a VALUES (?, 50)", read);
    assertThatThrownBy(() -> late.execute("INSERT OR REPLACE INTO a VALUES (?, 60)", written))
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("40001"));
  }

  @OnEachBackend(only = SQLITE)
  void threadsThatShareAConnectionTakeTurns(Cluster cluster) throws Exception {
    Client shared = cluster.sherd();
    shared.execute("CREATE TABLE t (id int PRIMARY KEY)");
    Threads.run(
        4,
        thread ->
            () -> {
              for (int id = thread * 300; id < thread * 300 + 90; id += 3) {
                shared.execute("INSERT INTO t VALUES (?), (?), (?)", id, id + 1, id + 2);
                shared.count("t");
              }
              return thread;
            });
    assertThat(cluster.connect().count("t")).isEqualTo(360);
  }

  @OnEachBackend(only = SQLITE)
  void anUpsertIsTheLastInsertOnlyIfItInserts(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id integer PRIMARY KEY, v int)");
    twin.execute("CREATE TABLE u (id integer PRIMARY KEY, v int)");
    twin.create("CREATE TABLE r (id integer PRIMARY KEY, v int)", "DISTRIBUTED BY SINGLE");
    for (int id = 1; id <= 24; id++) {
      if (id == 13) {
        twin.begin();
      }
      // The shard's last rowid is then often the one that the upsert is about to use.
      twin.execute("INSERT INTO t VALUES (?, 0)", id);
      for (int round = 1; round <= 2; round++) {
        twin.execute("INSERT INTO t VALUES (?, 0)", id + 100 * round);
        twin.execute("INSERT INTO u VALUES (?, 0) ON CONFLICT (id) DO UPDATE SET v = v + 1", id);
        twin.query("SELECT last_insert_rowid()");
        twin.execute("INSERT INTO t VALUES (?, 0)", id + 1000 * round);
        twin.execute("INSERT INTO r VALUES (?, 0) ON CONFLICT (id) DO UPDATE SET v = v + 1", id);
        twin.query("SELECT last_insert_rowid()");
      }
    }
    twin.commit();
  }

  @OnEachBackend(only = SQLITE)
  void theWidestTableCommitsOnSeveralShards(Twin twin) throws SQLException {
    twin.execute(
        IntStream.range(1, 1998)
            .mapToObj(i -> "c" + i + " int")
            .collect(joining(", ", "CREATE TABLE t (id integer PRIMARY KEY, ", ")")));
    twin.execute("INSERT INTO t (id) VALUES (1), (2), (3), (4), (5), (6), (7), (8)");
    twin.execute("ALTER TABLE t ADD COLUMN more int");
    assertThatThrownBy(() -> twin.sherd().execute("UPDATE t SET c1 = 1"))
        .hasMessageContaining("too many columns");
    twin.query("SELECT id, c1 FROM t");
  }

  @OnEachBackend(only = SQLITE)
  void aSingleTableKeepsItsOwnRowids(Twin twin) throws SQLException {
    createTables(twin);
    twin.create(
        "CREATE TABLE s (id integer PRIMARY KEY, n int)", "DISTRIBUTED BY SINGLE COMMENT 'Listed'");
    twin.execute("INSERT INTO s (n) VALUES (1), (2)");
    twin.query("SELECT last_insert_rowid()");
    twin.execute("INSERT INTO s (n) SELECT n FROM a ORDER BY id");
    twin.query("SELECT last_insert_rowid()");
    twin.cluster().refusesWith("0A000", "SELECT id FROM a ORDER BY GENERATE_UUID()", "sort");
  }

  @OnEachBackend(only = SQLITE)
  void textThatOneFileWouldIgnoreOrOneShardWouldAnswerIsRefused(Twin twin) throws SQLException {
    createTables(twin);
    twin.cluster().refusesWith("0A000", "SELECT 1; DELETE FROM a", "one by one");
    twin.cluster().refusesWith("0A000", "SELECT * FROM pragma_integrity_check", "PRAGMA");
    twin.cluster().refusesWith("0A000", "VACUUM INTO 'copy.db'", "one shard");
    twin.query("PRAGMA integrity_check");
  }
}
