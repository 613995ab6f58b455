package dev.sherd;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.io.IOException;
import java.io.StringReader;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.postgresql.PGConnection;

/**
 * A default that reads the clock has the time of its statement, on whichever shard the row lies.
 */
class ClockDefaultsTest {
  /** It empties the table, since the twin's time is another. */
  private static void assertOneTime(Twin twin) throws SQLException {
    twin.query(
        "SELECT count(*), count(DISTINCT made), count(DISTINCT changed) FROM t WHERE made = seen");
    twin.execute("DELETE FROM t");
  }

  private static String create(Twin twin) throws SQLException {
    String now =
        switch (twin.backend()) {
          case SQLITE -> "strftime('%Y-%m-%d %H:%M:%f', 'now')";
          default -> "CURRENT_TIMESTAMP(6)";
        };
    twin.create(
        "CREATE TABLE t (id int PRIMARY KEY, changed timestamp(6) NULL, made timestamp(6) NULL DEFAULT (#), seen timestamp(6) NULL DEFAULT (#))"
            .replace("#", now),
        "DISTRIBUTED BY HASH(id)");
    return now;
  }

  @OnEachBackend
  void itEqualsTheTimeThatTheRowGivesAnotherColumn(Twin twin) throws SQLException {
    String now = create(twin);
    for (int id = 1; id <= 8; id++) {
      twin.execute("INSERT INTO t (id, changed) VALUES (" + id + ", " + now + ")");
      twin.execute("INSERT INTO t (id, changed) VALUES (?, " + now + ")", -id);
    }
    twin.query("SELECT count(*) FROM t WHERE changed = made");
    twin.execute("DELETE FROM t");
    twin.execute("INSERT INTO t (id, changed)" + Sql.values(1, 300, i -> i + ", " + now));
    twin.query("SELECT count(*) FROM t WHERE changed = made");
    assertOneTime(twin);
  }

  @OnEachBackend
  void theRowsOfAQueryGetOneTime(Twin twin) throws SQLException {
    String now = create(twin);
    twin.create("CREATE TABLE source (id int)", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO source" + Sql.values(1, 3000, i -> "" + i));
    twin.execute("INSERT INTO t (id, changed) SELECT id + 1, " + now + " FROM source");
    twin.query("SELECT count(*) FROM t WHERE changed = made");
    assertOneTime(twin);
    twin.execute("INSERT INTO t (id) SELECT id FROM source");
    assertOneTime(twin);
  }

  @OnEachBackend(except = SQLITE)
  void soDoThoseThatAnUpdateSetsToTheDefault(Twin twin) throws SQLException {
    create(twin);
    twin.execute("INSERT INTO t (id, made)" + Sql.values(1, 20, i -> i + ", NULL"));
    twin.execute("UPDATE t SET made = DEFAULT, seen = DEFAULT, changed = now()");
    assertOneTime(twin);
  }

  @OnEachBackend(only = POSTGRESQL)
  void soDoThoseOfACopyOrAMerge(Twin twin) throws SQLException, IOException {
    create(twin);
    twin.execute(
        "MERGE INTO t USING generate_series(1, 20) n ON id = n WHEN NOT MATCHED THEN INSERT (id) VALUES (n)");
    assertOneTime(twin);
    Client client = twin.sherd();
    client
        .connection()
        .unwrap(PGConnection.class)
        .getCopyAPI()
        .copyIn("COPY t (id) FROM STDIN", new StringReader("1\n2\n3\n4\n5\n6\n7\n8\n"));
    assertThat(client.number("SELECT count(DISTINCT made) FROM t")).isOne();
    client.execute("DELETE FROM t");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aCopyInSeveralPartsStoresItInEachTypeOfColumn(Cluster cluster)
      throws SQLException, IOException {
    Client client = cluster.sherd();
    client.script(
        """
        SET TIME ZONE 'Asia/Kathmandu'
        CREATE TABLE a (id int, instant timestamptz DEFAULT now(), wall timestamp(2) DEFAULT now(), day date DEFAULT now())
        CREATE TABLE b (id int, seconds bigint DEFAULT extract(epoch FROM now()), clock time DEFAULT now())
        BEGIN
        """);
    for (String table : List.of("a", "b")) {
      String ids = IntStream.range(0, 4001).mapToObj(i -> i + "\n").collect(Collectors.joining());
      client
          .connection()
          .unwrap(PGConnection.class)
          .getCopyAPI()
          .copyIn("COPY " + table + " (id) FROM STDIN", new StringReader(ids));
    }
    assertThat(
            client.number(
                "SELECT count(*) FROM a WHERE instant = now() AND wall = now()::timestamp(2) AND day = CURRENT_DATE"))
        .isEqualTo(4001);
    assertThat(
            client.number(
                "SELECT count(*) FROM b WHERE seconds = extract(epoch FROM now())::bigint AND clock = now()::time"))
        .isEqualTo(4001);
    client.execute("COMMIT");
  }

  @OnEachBackend(except = SQLITE)
  void eachWayToAskGivesTheSameTime(Twin twin) throws SQLException {
    create(twin);
    twin.execute(
        "INSERT INTO t (id, made, seen)"
            + Sql.values(1, 1200, i -> i + ", CURRENT_TIMESTAMP(6), LOCALTIMESTAMP(6)"));
    assertOneTime(twin);
  }

  @OnEachBackend(except = {SQLITE, POSTGRESQL})
  void oneThatNeedsAnotherColumnIsLeftToTheShard(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id int, due datetime DEFAULT (now() + INTERVAL id DAY))",
        "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO t (id) VALUES (1), (2), (3)");
    twin.execute("INSERT INTO t (id) SELECT id + 3 FROM t");
    twin.query("SELECT id, round(timestampdiff(MINUTE, now(), due) / 1440) FROM t");
    twin.execute("DELETE FROM t");
  }

  @OnEachBackend
  void anExpressionAroundItKeepsItsDigitsAndType(Twin twin) throws SQLException {
    if (twin.backend() == POSTGRESQL) {
      twin.execute("CREATE TYPE pair AS (n int, day date)");
    }
    String columns =
        switch (twin.backend()) {
          case SQLITE -> "a text DEFAULT (date('now') -- the day\n), b text DEFAULT CURRENT_DATE";
          case POSTGRESQL ->
              "a pair DEFAULT ROW(1, now()), b text DEFAULT extract(year FROM now()) / 7";
          default ->
              "a double DEFAULT (year(now()) / 7), b decimal(20, 9) DEFAULT (year(now()) / 7)";
        };
    twin.create("CREATE TABLE t (id int, c date, " + columns + ")", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO t (id) VALUES (1), (2)");
    twin.execute("INSERT INTO t (id) SELECT id + 2 FROM t");
    twin.execute("INSERT INTO t (id, c) VALUES (5, CURRENT_DATE)");
    twin.query("SELECT * FROM t");
  }

  @OnEachBackend(only = POSTGRESQL)
  void itEqualsTheWordNowInASelectList(Twin twin) throws SQLException {
    create(twin);
    twin.execute("INSERT INTO t (id, changed) SELECT n, 'now' FROM generate_series(1, 8) n");
    twin.query("SELECT count(*) FROM t WHERE changed = made");
    assertOneTime(twin);
  }

  @OnEachBackend(only = MARIADB)
  void oneThatNeedsAVariableCanBeAssigned(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id int, c varchar(60) DEFAULT concat_ws('', curdate(), @x))",
        "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO t VALUES (1, ''), (2, '')");
    twin.execute("UPDATE t SET c = DEFAULT");
  }

  /** SQLite shows such a default without its parentheses. */
  @OnEachBackend(only = SQLITE)
  void oneThatEndsWithAKeywordIsSuppliedToo(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    client.execute(
        "CREATE TABLE t (id int, note text DEFAULT ('on ' || CURRENT_DATE)) DISTRIBUTED BY BROADCAST");
    assertThat(client.lines("EXPLAIN ROUTE INSERT INTO t (id) VALUES (1)"))
        .isNotEmpty()
        .allMatch(line -> line.contains("\"note\""));
  }
}
