package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;

/** An advisory or named lock is the cluster's wherever it is called, or the call is refused. */
class NamedLockTest {
  @OnEachBackend(except = Backend.SQLITE)
  void aLockThatIsTakenForARowIsTheSameAsOneWithoutATable(Twin twin) throws SQLException {
    twin.script(
        "CREATE TABLE job (id int PRIMARY KEY, name varchar(9))\nINSERT INTO job"
            + Sql.values(1, 8, i -> i + ", 'j" + i + "'"));
    boolean postgres = twin.backend().isPostgres();
    String take =
        postgres ? "pg_try_advisory_xact_lock(%s)" : "GET_LOCK(CONCAT(DATABASE(), %s), 0)";
    Client other = twin.cluster().connect();
    other.connection().setAutoCommit(false);
    assertThat(other.lines("SELECT " + take.formatted(3))).containsAnyOf("true", "1");

    twin.begin();
    String perRow = postgres ? take.formatted("id") : "GET_LOCK(CONCAT(?, id), 0)";
    Object[] name =
        postgres ? new Object[0] : new Object[] {other.lines("SELECT DATABASE()").get(0)};
    assertThat(
            twin.sherd().lines("SELECT id, " + perRow + " FROM job WHERE id < 6 ORDER BY id", name))
        .map(row -> row.replace("true", "1").replace("false", "0"))
        .containsExactly("1|1", "2|1", "3|0", "4|1", "5|1");
    for (int id = 4; id <= 7; id++) {
      assertThat(other.lines("SELECT " + take.formatted(id)))
          .containsAnyOf("" + (id > 5), id > 5 ? "1" : "0");
    }
    twin.ordered(
        postgres
            ? "SELECT name, pg_advisory_xact_lock(7, id), pg_try_advisory_xact_lock(id + 20) AS got FROM job ORDER BY id LIMIT 3"
            : "SELECT name, IS_FREE_LOCK(name) AS free FROM job ORDER BY id LIMIT 3");
    twin.rollback();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aCallThatWouldRunOnAnotherShardIsRefused(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .script(
            """
        CREATE TABLE job (id int PRIMARY KEY, n int)
        INSERT INTO job VALUES (1, 0), (2, 0)
        [postgresql] CREATE FUNCTION take(k int) RETURNS int LANGUAGE sql AS 'SELECT pg_try_advisory_xact_lock(k)::int'
        [postgresql] CREATE FUNCTION claim(k int) RETURNS int LANGUAGE sql AS 'SELECT take(k)'
        [mariadb mysql] CREATE FUNCTION take(k int) RETURNS int NO SQL RETURN GET_LOCK(CONCAT(DATABASE(), k), 0)
        [mariadb mysql] CREATE FUNCTION claim(k int) RETURNS int NO SQL RETURN take(k)
        """);
    String lock =
        cluster.backend().pick("", "pg_try_advisory_xact_lock(id)::int", "GET_LOCK(id, 0)");
    for (String sql :
        List.of(
            "SELECT id FROM job WHERE " + lock + " = 1",
            "SELECT sum(" + lock + ") FROM job",
            "UPDATE job SET n = " + lock + " WHERE id = 1",
            "SELECT claim(id) FROM job WHERE id = 1")) {
      cluster.refusesWith("0A000", sql, "shard 0");
    }
    assertThat(cluster.sherd().number("SELECT claim(1)")).isOne();
  }
}
