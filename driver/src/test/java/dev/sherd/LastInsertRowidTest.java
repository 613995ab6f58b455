package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** Each logical connection has its own last_insert_rowid(), though they share physical ones. */
class LastInsertRowidTest {
  private static final String LAST = "SELECT last_insert_rowid()";

  private static final List<String> SETTING_NO_ROWID =
      List.of(
          "INSERT INTO bare VALUES (#)",
          "INSERT INTO main.bare VALUES (#) RETURNING id",
          "WITH n AS (SELECT # AS id) INSERT INTO \"bare\" SELECT id FROM n",
          "REPLACE INTO bare VALUES (#)",
          "INSERT INTO own VALUES (1, #) ON CONFLICT (id) DO UPDATE SET v = excluded.v",
          "INSERT INTO own VALUES (1, #) ON CONFLICT (id) DO UPDATE SET v = excluded.v RETURNING v",
          "INSERT OR IGNORE INTO own VALUES (1, #) RETURNING v",
          "INSERT INTO own SELECT #, 0 WHERE 0 RETURNING v",
          "INSERT INTO bare_child VALUES (#, 1)",
          "INSERT OR IGNORE INTO child VALUES (1, 1)",
          "INSERT INTO child VALUES (1, 1) ON CONFLICT (id) DO UPDATE SET parent = 1");

  private static final List<String> SETTING_A_ROWID =
      List.of(
          "INSERT INTO own VALUES (#, 0)",
          "INSERT INTO main.own VALUES (#, 0) RETURNING v",
          "INSERT INTO own VALUES (#, 0) ON CONFLICT (id) DO UPDATE SET v = 1",
          "INSERT INTO own VALUES (#, 0) ON CONFLICT (id) DO UPDATE SET v = 1 RETURNING v",
          "INSERT INTO child VALUES (#, 1)",
          "INSERT INTO child VALUES (#, 1) ON CONFLICT (id) DO UPDATE SET parent = 1",
          "INSERT INTO parent VALUES (#) ON CONFLICT (id) DO UPDATE SET id = -id");

  /** All but the parent lie on shard 0 alone. Sherd plans the children's inserts, for their key. */
  private static void createTables(Twin twin) throws SQLException {
    twin.create("CREATE TABLE parent (id integer PRIMARY KEY)", "DISTRIBUTED BY HASH(id)");
    for (String table :
        List.of(
            "own (id integer PRIMARY KEY, v int)",
            "theirs (id integer PRIMARY KEY)",
            "child (id integer PRIMARY KEY, parent int REFERENCES parent (id))")) {
      twin.create("CREATE TABLE " + table, "DISTRIBUTED BY SINGLE");
    }
    for (String table :
        List.of(
            "bare (id int PRIMARY KEY)",
            "bare_child (id int PRIMARY KEY, parent int REFERENCES parent (id))")) {
      twin.create("CREATE TABLE " + table + " WITHOUT ROWID", "DISTRIBUTED BY SINGLE");
    }
    twin.execute("INSERT INTO parent VALUES (1)");
    twin.execute("INSERT INTO own VALUES (1, 0)");
    twin.execute("INSERT INTO child VALUES (1, 1)");
  }

  @OnEachBackend(only = SQLITE)
  void anInsertThatSetsNoRowidKeepsTheConnectionsOwn(Twin twin) throws SQLException {
    createTables(twin);
    afterAnotherConnectionsInsert(twin, SETTING_NO_ROWID);
    assertThat(twin.sherd().number(LAST)).isOne();
  }

  @OnEachBackend(only = SQLITE)
  void aRowidCountsEvenIfAnotherConnectionJustUsedTheSame(Twin twin) throws SQLException {
    createTables(twin);
    afterAnotherConnectionsInsert(twin, SETTING_A_ROWID);
  }

  /** Runs each statement with the rowid that a second connection has just inserted. */
  private static void afterAnotherConnectionsInsert(Twin twin, List<String> statements)
      throws SQLException {
    int id = 100;
    try (Client sherd = twin.cluster().connect();
        Client plain = new Client(SQLITE, DriverManager.getConnection(twin.plainUrl()))) {
      for (boolean inTransaction : List.of(false, true)) {
        for (String statement : statements) {
          id++;
          for (Client other : List.of(sherd, plain)) {
            other.execute("INSERT INTO theirs VALUES (?)", id);
          }
          if (inTransaction) {
            twin.begin();
          }
          String sql = statement.replace("#", Integer.toString(id));
          if (sql.contains("RETURNING")) {
            twin.query(sql);
          } else {
            twin.execute(sql);
          }
          assertThat(twin.sherd().number(LAST)).as(sql).isEqualTo(twin.plain().number(LAST));
          if (inTransaction) {
            twin.commit();
          }
          assertThat(sherd.number(LAST)).as(sql).isEqualTo(plain.number(LAST));
        }
      }
    }
  }

  @OnEachBackend(only = SQLITE)
  void aBatchThatSetsNoRowidKeepsTheConnectionsOwn(Twin twin) throws SQLException {
    createTables(twin);
    twin.cluster().connect().execute("INSERT INTO theirs VALUES (7)");
    twin.plain().execute("INSERT INTO theirs VALUES (7)");
    twin.execute("INSERT INTO parent VALUES (2)");
    for (String sql :
        List.of(
            "INSERT INTO bare VALUES (?)",
            "INSERT OR IGNORE INTO own VALUES (1, ?)",
            "INSERT INTO own VALUES (1, ?) ON CONFLICT (id) DO UPDATE SET v = excluded.v")) {
      twin.batch(sql, List.of(List.of(1), List.of(2)));
      twin.query(LAST);
    }
  }

  @OnEachBackend(only = SQLITE)
  void anUpsertLeavesAnOpenResultAlone(Twin twin) throws Exception {
    createTables(twin);
    twin.execute("INSERT INTO theirs VALUES (5), (6)");
    twin.execute(
        "INSERT INTO parent VALUES (?)",
        twin.cluster().keyOn(twin.cluster().shardOf(1) == 1 ? 2 : 1));
    twin.same(
        connection -> {
          Client client = new Client(SQLITE, connection);
          try (Statement statement = connection.createStatement();
              ResultSet rows = statement.executeQuery("SELECT id FROM theirs")) {
            rows.next();
            client.execute("INSERT INTO own VALUES (1, 0) ON CONFLICT DO UPDATE SET v = v + 1");
            return List.of(client.number(LAST), rows.next(), rows.next());
          }
        });
  }
}
