package dev.sherd;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;

/** A statement that runs often must not keep a plan that was made under other conditions. */
class RepeatedTextTest {
  /** pgjdbc prepares a text on the server at its fifth run on one connection. */
  private static final int RUNS = 12;

  private static final String NOON = "'2026-01-01 12:00'";

  @OnEachBackend(only = POSTGRESQL)
  void aTimeFollowsTheTimeZone(Twin twin) throws Exception {
    twin.create("CREATE TABLE spread (id int, at timestamptz)", "DISTRIBUTED BY HASH(id)");
    twin.create("CREATE TABLE timed (id int, at timestamptz)", "DISTRIBUTED BY HASH(at)");
    twin.create("CREATE TABLE home (id int, at timestamptz)", "DISTRIBUTED BY SINGLE");
    twin.create("CREATE TABLE copies (id int, at timestamptz)", "DISTRIBUTED BY BROADCAST");
    for (String zone : List.of("UTC", "Asia/Tokyo")) {
      twin.execute("SET TIME ZONE '" + zone + "'");
      for (String table : List.of("spread", "timed", "home", "copies")) {
        for (int run = 0; run < RUNS; run++) {
          for (String sql :
              List.of(
                  "INSERT INTO @ VALUES (1, #), (2, #), (3, timestamptz #)",
                  "INSERT INTO @ VALUES (4, $$2026-01-01 12:00$$)",
                  "UPDATE @ SET id = id WHERE at = #",
                  "DELETE FROM @ WHERE id = 2 AND at <> #",
                  "SELECT count(*) FROM @ WHERE at = #",
                  "SELECT count(*) FROM @ a JOIN @ b ON a.id = b.id + 1 WHERE a.at = #")) {
            String text = sql.replace("@", table).replace("#", NOON);
            twin.same(
                connection -> {
                  try (Statement statement = connection.createStatement()) {
                    return statement.execute(text)
                        ? Rows.of(statement.getResultSet()).values()
                        : statement.getUpdateCount();
                  }
                });
          }
          twin.same(
              connection -> {
                try (Statement statement = connection.createStatement()) {
                  statement.addBatch("INSERT INTO " + table + " VALUES (5, " + NOON + ")");
                  statement.addBatch("INSERT INTO " + table + " VALUES (5, " + NOON + ")");
                  return statement.executeBatch().length;
                }
              });
        }
        twin.query("SELECT id, extract(epoch FROM at), count(*) FROM " + table + " GROUP BY 1, 2");
      }
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void nowMovesOn(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    client.execute("CREATE TABLE log (id int, at timestamptz) DISTRIBUTED BY HASH(id)");
    try (Statement statement = client.connection().createStatement()) {
      for (int run = 1; run <= RUNS; run++) {
        statement.executeUpdate("INSERT INTO log VALUES (1, 'now')");
        client.execute("INSERT INTO log VALUES (?, 'now')", 1);
        client.batch("INSERT INTO log VALUES (?, 'now')", List.of(List.of(1), List.of(1)));
        assertThat(client.number("SELECT count(DISTINCT at) FROM log WHERE at <= 'now'"))
            .isEqualTo(3L * run);
      }
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aSessionDoesNotInheritTheLiteralsThatAnotherHasPrepared(Cluster cluster)
      throws SQLException {
    Client first = cluster.sherd();
    first.execute("CREATE TABLE one (id int PRIMARY KEY)");
    first.execute("INSERT INTO one VALUES (1)");
    String query =
        "SELECT CAST(extract(epoch FROM timestamptz " + NOON + ") AS bigint) FROM one WHERE id = ?";
    long noon = LocalDateTime.of(2026, 1, 1, 12, 0).toEpochSecond(ZoneOffset.UTC);
    List<Client> sessions = List.of(first, cluster.connect(), cluster.connect(), cluster.connect());
    for (int hours = 0; hours < sessions.size(); hours++) {
      sessions.get(hours).execute("SET TIME ZONE " + hours);
    }
    for (int hours = 0; hours < sessions.size(); hours++) {
      for (int run = 0; run < RUNS; run++) {
        assertThat(sessions.get(hours).number(query, 1)).isEqualTo(noon - hours * 3600L);
      }
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aPlainStatementIsPlannedEachTime(Twin twin) throws Exception {
    twin.execute(
        "CREATE FUNCTION tenant() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN current_setting(''app.tenant''); END'");
    twin.create("CREATE TABLE spread (id int, owner int)", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO spread SELECT n, n / 10 FROM generate_series(1, 30) AS n");
    twin.begin();
    for (int tenant = 0; tenant < 2; tenant++) {
      twin.execute("SET LOCAL app.tenant = " + tenant);
      for (int run = 0; run < RUNS; run++) {
        twin.execute("UPDATE spread SET owner = owner WHERE owner = tenant()");
        twin.query("SELECT count(*) FROM spread WHERE owner = tenant()");
      }
    }
    twin.commit();
  }
}
