package dev.sherd.closed;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** The last key, row counts and warnings have one value, whichever shards a statement has used. */
class SessionValuesTest {
  /** Runs the lines on both sides with nothing in between, and compares each result. */
  private static void alike(Twin twin, String script) throws SQLException {
    for (String sql : Sql.lines(twin.backend(), script)) {
      if (sql.matches("(SELECT|SHOW)(?!.* INTO ).*")) {
        assertThat(twin.sherd().lines(sql))
            .as(sql)
            .containsExactlyInAnyOrderElementsOf(twin.plain().lines(sql));
      } else {
        twin.execute(sql);
      }
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void theLastKeyAndTheRowCount(Twin twin) throws SQLException {
    alike(
        twin,
"""
CREATE TABLE tag (id int AUTO_INCREMENT PRIMARY KEY, name varchar(9) UNIQUE)
CREATE TABLE ctr (name varchar(9) PRIMARY KEY, n bigint)
INSERT INTO tag (name) VALUES ('a'), ('b'), ('c')
SET @n = ROW_COUNT(), @p = LAST_INSERT_ID()
SELECT @n, @p, @@last_insert_id, @@identity
SELECT ROW_COUNT()
INSERT INTO tag (name) VALUES ('d')
SELECT LAST_INSERT_ID() INTO @q
INSERT INTO ctr VALUES ('a', @q), ('b', 20), ('c', 30)
UPDATE ctr SET n = LAST_INSERT_ID(n + 1) WHERE name = 'b'
SELECT LAST_INSERT_ID()
UPDATE ctr SET n = LAST_INSERT_ID(n + 1) WHERE name = 'none'
SELECT LAST_INSERT_ID()
SELECT LAST_INSERT_ID(77)
SELECT LAST_INSERT_ID()
CREATE PROCEDURE remember() SET @seen = LAST_INSERT_ID()
CALL remember()
SELECT @seen
SET auto_increment_increment = 10, auto_increment_offset = 3
CREATE TABLE stepped (id int AUTO_INCREMENT PRIMARY KEY)
INSERT INTO stepped VALUES (), (), ()
INSERT INTO tag (name) VALUES ('b') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)
SELECT LAST_INSERT_ID()
""");
    DdlClausesTest.refusesEach(twin.cluster(), "SET insert_id = 500");
    twin.query("SELECT * FROM tag");
    twin.cluster().refusesWith("0A000", "SELECT FOUND_ROWS()");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void anUpsertGivesTheKeyOfTheRowThatItMet(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    for (String layout : List.of("HASH(name)", "HASH(id)")) {
      sherd.execute(
          "CREATE TABLE t (id int AUTO_INCREMENT, name varchar(9) PRIMARY KEY, n int, KEY (id)) DISTRIBUTED BY "
              + layout);
      String upsert =
          "INSERT INTO t (name, n) VALUES ('a', %d) ON DUPLICATE KEY UPDATE n = VALUES(n)";
      assertThat(sherd.insert(upsert.formatted(1))).containsExactly(1L);
      assertThat(sherd.insert(upsert.formatted(2))).containsExactly(1L);
      assertThat(sherd.insert(upsert.formatted(2))).isEmpty();
      assertThat(sherd.number("SELECT LAST_INSERT_ID()")).isOne();
      try (PreparedStatement batch =
          sherd
              .connection()
              .prepareStatement(
                  "INSERT INTO t (name, n) VALUES (?, 9) ON DUPLICATE KEY UPDATE n = 9",
                  Statement.RETURN_GENERATED_KEYS)) {
        for (String name : List.of("0", "a", "b")) {
          batch.setString(1, name);
          batch.addBatch();
        }
        batch.executeBatch();
        assertThat(Rows.of(batch.getGeneratedKeys()).lines())
            .isEqualTo(sherd.lines("SELECT id FROM t ORDER BY name"));
      }
      sherd.execute("DROP TABLE t");
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void warningsOfAllShardsAreKept(Twin twin) throws SQLException {
    alike(
        twin,
"""
CREATE TABLE t (id int PRIMARY KEY)
INSERT INTO t VALUES (1), (2), (3), (4)
INSERT IGNORE INTO t VALUES (1), (2), (3), (4)
SHOW WARNINGS
SHOW COUNT(*) WARNINGS
SELECT id / 0 FROM t WHERE id = 1
SHOW WARNINGS LIMIT 1
SELECT id FROM t
SELECT @@warning_count
SET sql_safe_updates = 1
CREATE TABLE u (id int PRIMARY KEY, code int UNIQUE)
INSERT INTO u VALUES (1, 1)
DELETE FROM u WHERE id = 1
DROP TABLE u
""");
    assertThat(twin.sherd().warnings("INSERT IGNORE INTO t VALUES (1), (2), (3), (4)")).hasSize(4);
  }

  @OnEachBackend(only = POSTGRESQL)
  void aShardsNoticeIsAWarning(Twin twin) throws Exception {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY)
INSERT INTO t VALUES (1)
CREATE FUNCTION noted(x int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'saw %', x; RETURN x; END $$
""");
    assertThat(twin.sherd().warnings("SELECT noted(id) FROM t")).containsExactly("saw 1");
    twin.cluster().refusesWith("0A000", "UPDATE t SET id = id RETURNING pg_notify('c', id::text)");
  }
}
