package dev.sherd.closed;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;

/** Code that builds its SQL in the server reaches no distributed table unnoticed. */
class ServerCodeTest {
  private static void create(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .script(
"""
CREATE TABLE h (id int PRIMARY KEY)
INSERT INTO h VALUES (1), (2), (3)
CREATE TABLE one (id int) DISTRIBUTED BY SINGLE
INSERT INTO one VALUES (1)
""");
  }

  private static String forEachTable(String statement) {
    return "DO $$ DECLARE t text; BEGIN FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP EXECUTE format('"
        + statement
        + "', t); END LOOP; END $$";
  }

  @OnEachBackend(only = POSTGRESQL)
  void itsLocksGiveItAway(Cluster cluster) throws SQLException {
    create(cluster);
    Client sherd = cluster.sherd();
    sherd.script(
"""
CREATE FUNCTION rows_of(t text) RETURNS bigint STABLE LANGUAGE plpgsql AS $$ DECLARE r bigint; BEGIN EXECUTE format('SELECT count(*) FROM %I', t) INTO r; RETURN r; END $$
CREATE FUNCTION wrapped(t text) RETURNS bigint LANGUAGE sql AS 'SELECT rows_of(t)'
CREATE FUNCTION run(s text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE s; END $$
CREATE TABLE asked (name text) DISTRIBUTED BY SINGLE
CREATE FUNCTION ask() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM rows_of(NEW.name); RETURN NEW; END $$
CREATE TRIGGER ask BEFORE INSERT ON asked FOR EACH ROW EXECUTE FUNCTION ask()
""");
    for (boolean autoCommit : List.of(true, false)) {
      sherd.connection().setAutoCommit(autoCommit);
      // The transaction then holds the stand-in's strongest lock already.
      sherd.execute("ALTER TABLE h ADD COLUMN IF NOT EXISTS n" + autoCommit + " int");
      for (String sql :
          List.of(
              "SELECT rows_of('h')",
              "SELECT wrapped('h')",
              "SELECT rows_of('h') FROM h WHERE id = 1",
              "INSERT INTO asked VALUES ('h')",
              "SELECT query_to_xml('SELECT * FROM h', true, true, '')",
              "SELECT run('TRUNCATE h')",
              "SELECT run('ALTER TABLE h ENABLE ROW LEVEL SECURITY')",
              "SELECT run('ALTER TABLE h ADD COLUMN extra int')",
              "SELECT run('DROP TABLE h')")) {
        assertThat(assertRefused(() -> sherd.execute(sql), "Code in the server").getSQLState())
            .isEqualTo("0A000");
      }
      assertThat(sherd.number("SELECT wrapped('one')")).isOne();
      assertThat(sherd.execute("INSERT INTO asked VALUES ('one')")).isOne();
    }
    sherd.connection().setAutoCommit(true);
    assertThat(cluster.connectAsAnotherJvm().count("h")).isEqualTo(3);
    assertThat(sherd.count("asked")).isEqualTo(2);
  }

  @OnEachBackend(only = POSTGRESQL)
  void aBlockThatVisitsEachTableReachesAllShards(Cluster cluster) throws SQLException {
    create(cluster);
    Client sherd = cluster.sherd();
    sherd.execute(forEachTable("ALTER TABLE %I ADD COLUMN extra int DEFAULT 2"));
    assertThat(sherd.number("SELECT sum(extra) FROM h")).isEqualTo(6);
    sherd.execute(forEachTable("TRUNCATE %I CASCADE"));
    assertThat(sherd.count("h") + sherd.count("one")).isZero();
    sherd.execute(forEachTable("DROP TABLE IF EXISTS %I CASCADE"));
    assertThat(sherd.tables()).isEmpty();
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aProcedureIsKeptFromTheStandIns(Cluster cluster) throws SQLException {
    create(cluster);
    Client sherd = cluster.sherd();
    sherd.script(
"""
CREATE PROCEDURE wipe(t text) BEGIN SET @s = CONCAT('DELETE FROM ', t); PREPARE s FROM @s; EXECUTE s; END
CREATE PROCEDURE wipe_any() BEGIN SELECT min(table_name) INTO @t FROM information_schema.tables; CALL wipe(@t); END
CREATE PROCEDURE save() COMMIT
""");
    DdlClausesTest.refusesEach(cluster, "CALL wipe('h')\nCALL wipe_any()");
    sherd.execute("CALL wipe('one')");
    assertThat(sherd.count("one")).isZero();
    sherd.connection().setAutoCommit(false);
    sherd.execute("DELETE FROM h");
    cluster.refusesWith("0A000", "CALL save()", "commit");
    sherd.connection().rollback();
    assertThat(sherd.count("h")).isEqualTo(3);
  }

  @OnEachBackend(only = MARIADB)
  void executeImmediateRunsItsStatementEverywhere(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY)
EXECUTE IMMEDIATE 'INSERT INTO t VALUES (?), (?), (3), (4)' USING 1, 1 + 1
EXECUTE IMMEDIATE CONCAT('DELETE FROM ', 't WHERE id < 3')
""");
    twin.query("EXECUTE IMMEDIATE 'SELECT count(*) FROM t'");
    twin.begin();
    twin.execute("INSERT INTO t VALUES (5), (6), (7), (8)");
    twin.execute("EXECUTE IMMEDIATE 'CREATE TABLE u (id int PRIMARY KEY)'");
    twin.rollback();
  }
}
