package dev.sherd;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;

/** Primary keys whose columns do not tell rows apart: deferrable ones, and those with a prefix. */
class LooseKeyTest {
  private static final String DEFERRED = "id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED";
  private static final String BY_ID = "DISTRIBUTED BY HASH(id)";

  @OnEachBackend(only = Backend.POSTGRESQL)
  void twoRowsSwapTheirKeysInTwoStatements(Twin twin) throws Exception {
    twin.create("CREATE TABLE t (" + DEFERRED + ", note text)", BY_ID);
    twin.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    twin.begin();
    twin.execute("UPDATE t SET id = 2 WHERE note = 'a'");
    twin.ordered("SELECT * FROM t ORDER BY note LIMIT 2 FOR UPDATE");
    twin.execute("UPDATE t SET id = 1 WHERE note = 'b'");
    twin.commit();
    twin.assertSameTables();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void oneStatementShiftsAllKeys(Twin twin) throws Exception {
    twin.create("CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, note text)", BY_ID);
    twin.execute("INSERT INTO t" + Sql.values(1, 300, i -> i + ", 'n" + i + "'"));
    twin.execute("UPDATE t SET id = id + 1");
    twin.fails("UPDATE t SET id = 7 WHERE id = 8");
    twin.assertSameTables();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void writesUnderAPassingDuplicateReachJustTheirRows(Twin twin) throws Exception {
    createTeams(twin);
    writeUnderAPassingDuplicate(twin);
  }

  private static void createTeams(Twin twin) throws SQLException {
    twin.create("CREATE TABLE teams (id int PRIMARY KEY)", BY_ID);
    twin.create(
        "CREATE TABLE t (" + DEFERRED + ", team int REFERENCES teams, note text UNIQUE, n int)",
        BY_ID);
  }

  private static void writeUnderAPassingDuplicate(Twin twin) throws SQLException {
    twin.execute("INSERT INTO teams VALUES (1), (2), (3)");
    twin.begin();
    twin.execute("INSERT INTO t VALUES (1, 1, 'a', 0), (1, 2, 'b', 0), (1, 2, 'c', 0)");
    twin.execute("UPDATE t SET team = 1, n = 5 WHERE id = 1");
    twin.execute("UPDATE t SET team = 3 WHERE id = 1 AND note = 'b'");
    twin.execute("UPDATE t SET note = 'd' WHERE note = 'b'");
    twin.query("SELECT * FROM t");
    twin.execute("DELETE FROM t WHERE note = 'c'");
    twin.execute("UPDATE t SET id = 2 WHERE note = 'd'");
    twin.commit();
    twin.assertSameTables();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aMergeRunsUnlessItMeetsAPassingDuplicate(Twin twin) throws Exception {
    twin.create("CREATE TABLE t (" + DEFERRED + ", n int)", BY_ID);
    twin.execute("INSERT INTO t VALUES (1, 1), (2, 2)");
    String merge =
        "MERGE INTO t USING (VALUES (1), (2)) s (n) ON s.n = t.n WHEN MATCHED THEN DELETE";
    twin.sherd().execute("BEGIN");
    twin.sherd().execute("INSERT INTO t VALUES (1, 3)");
    assertThatThrownBy(() -> twin.sherd().execute(merge)).hasMessageContaining("two of them share");
    twin.sherd().execute("ROLLBACK");
    twin.execute(merge);
    twin.assertSameTables();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aCatalogOfFormatOneLacksTheTimingAndLosesNoRow(Twin twin) throws Exception {
    createTeams(twin);
    Cluster cluster = twin.cluster();
    cluster.disconnect();
    for (int shard = 0; shard < cluster.shards(); shard++) {
      cluster
          .shard(shard)
          .execute(
              "UPDATE sherd_catalog SET definition = regexp_replace(definition, '[^\\n]*inexact[^\\n]*\\n', '')");
    }
    writeUnderAPassingDuplicate(twin);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aKeyThatAShardNoLongerEnforcesLosesNoRow(Cluster cluster) throws Exception {
    Client client = cluster.sherd();
    client.execute("CREATE TABLE t (id int PRIMARY KEY, note text)");
    Client shard = cluster.shard(1);
    shard.execute(
        "ALTER TABLE t__g1 DROP CONSTRAINT "
            + shard
                .lines(
                    "SELECT conname FROM pg_constraint WHERE conrelid = CAST('t__g1' AS regclass) AND contype = 'p'")
                .get(0));
    client.execute("INSERT INTO t VALUES (?, 'a'), (?, 'b')", cluster.keyOn(1), cluster.keyOn(1));
    cluster.refusesWith(
        "0A000",
        "UPDATE t SET id = " + cluster.keyOn(2) + " WHERE note = 'a'",
        "two of them share");
  }

  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void aKeyWithAPrefixIsMoreThanItsWholeColumns(Twin twin) throws Exception {
    twin.create("CREATE TABLE t (id int, note varchar(9), PRIMARY KEY (id, note(2)))", BY_ID);
    twin.execute("INSERT INTO t VALUES (1, 'aa'), (1, 'bb'), (1, 'cc')");
    twin.execute("UPDATE t SET id = 2 WHERE note = 'bb'");
    twin.execute("DELETE FROM t ORDER BY note LIMIT 1");
    twin.assertSameTables();
  }
}
