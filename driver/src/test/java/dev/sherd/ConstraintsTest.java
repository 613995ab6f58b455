package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;

/** A constraint holds across the cluster, or sherd.constraints says what happens. */
class ConstraintsTest {
  private static final String UNIQUE_EMAIL =
      "CREATE TABLE t (id bigint PRIMARY KEY, email varchar(40) UNIQUE) DISTRIBUTED BY HASH(id)";

  @OnEachBackend
  void strictRefusesWhatItCannotHold(Cluster cluster) throws SQLException {
    cluster
        .shard(0)
        .script(
            """
        CREATE TABLE grand (id int PRIMARY KEY)
        CREATE TABLE old (id int PRIMARY KEY, g int, FOREIGN KEY (g) REFERENCES grand (id) ON DELETE CASCADE)
        """);
    cluster
        .sherd()
        .script(
            """
        [sqlite] PRAGMA foreign_keys = ON
        CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE, name varchar(9))
        CREATE TABLE kinds (id int PRIMARY KEY) DISTRIBUTED BY BROADCAST
        CREATE TABLE item (id int PRIMARY KEY, kind int UNIQUE, FOREIGN KEY (kind) REFERENCES kinds (id) ON UPDATE CASCADE)
        CREATE TABLE part (id int PRIMARY KEY, code int, FOREIGN KEY (code) REFERENCES t (code)) DISTRIBUTED BY SINGLE
        CREATE TABLE odd (id int PRIMARY KEY, code int UNIQUE, name varchar(9))
        [sqlite postgresql] CREATE UNIQUE INDEX partly ON odd (id, name) WHERE code > 0
        [mariadb mysql] CREATE UNIQUE INDEX partly ON odd (id, name(2))
        INSERT INTO kinds VALUES (1)
        """);
    Faults.checkEach(
        Sql.lines(
            cluster.backend(),
            """
            CREATE TABLE c (id int PRIMARY KEY, o int, FOREIGN KEY (o) REFERENCES old (id)) => cascades
            CREATE TABLE c (n varchar(9), FOREIGN KEY (n) REFERENCES t (name)) DISTRIBUTED BY SINGLE => no unique key
            UPDATE kinds SET id = 2 => would cascade
            [sqlite]         CREATE TABLE c (id int PRIMARY KEY, o int REFERENCES later (id) ON DELETE SET DEFAULT) => SET DEFAULT

            [sqlite] INSERT INTO odd VALUES (1, 1, 'a') ON CONFLICT DO UPDATE SET name = 'b' => partial
            [postgresql] ALTER TABLE odd DROP CONSTRAINT odd_pkey => primary key
            [postgresql] ALTER TABLE t DROP CONSTRAINT t_code_key => part
            [mariadb mysql] REPLACE INTO odd VALUES (1, 1, 'a') => partial
            [mariadb mysql] ALTER TABLE odd DROP PRIMARY KEY => primary key
            [mariadb mysql] CREATE TABLE r (k varchar(9) COLLATE latin1_bin) DISTRIBUTED BY RANGE(k) SPLIT AT ('m') => order
            """),
        line -> cluster.refusesWith("0A000", line.split(" => ", -1)[0], line.split(" => ", -1)[1]));
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void anOldSnapshotCannotBuildOrCheck(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    client.execute("CREATE TABLE t (id int PRIMARY KEY, n int)");
    for (String sql : List.of("CREATE GLOBAL INDEX i ON t (n)", "CHECK TABLE t")) {
      client.script("BEGIN ISOLATION LEVEL REPEATABLE READ\nSELECT * FROM t");
      assertRefused(() -> client.execute(sql), "READ COMMITTED");
      client.execute("ROLLBACK");
    }
  }

  @OnEachBackend(only = Backend.SQLITE)
  void theBackendsOwnCascadesMayFormRings(Twin twin) throws SQLException {
    twin.execute("PRAGMA foreign_keys = ON");
    twin.create(
        "CREATE TABLE node (team int, id int UNIQUE, up int, PRIMARY KEY (team, id), FOREIGN KEY (team, up) REFERENCES node ON DELETE CASCADE)",
        "DISTRIBUTED BY HASH(team)");
    twin.execute(
        "INSERT INTO node"
            + Sql.values(
                1, 400, i -> "1, " + i + ", " + (i == 1 ? "50" : i == 300 ? "NULL" : i - 1)));
    twin.script("DELETE FROM node WHERE id = 7\nDELETE FROM node WHERE id IN (310, 320)");
  }

  @OnEachBackend
  void localAcceptsItWithAWarningAndChecksEachShard(Cluster cluster) throws SQLException {
    Client sherd = cluster.with("sherd.constraints", "local").sherd();
    assertThat(sherd.warnings(UNIQUE_EMAIL)).anyMatch(text -> text.contains("email"));
    // The tokens of 0 and 1 lie on shards 2 and 3, and that of -1 on shard 3.
    assertThat(sherd.execute("INSERT INTO t VALUES (0, 'a'), (1, 'a')")).isEqualTo(2);
    cluster.refuses("INSERT INTO t VALUES (-1, 'a')");
  }

  @OnEachBackend
  void constraintsThatOneTableCanCheckHold(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id bigint NOT NULL, n int NOT NULL, code int, CONSTRAINT positive_n CHECK"
            + " (n > 0), UNIQUE (id, code))",
        "DISTRIBUTED BY HASH(id)");
    twin.create(
        "CREATE TABLE copied (id int PRIMARY KEY, code int UNIQUE)", "DISTRIBUTED BY BROADCAST");
    twin.script("INSERT INTO t VALUES (1, 1, 1), (2, 1, 1)\nINSERT INTO copied VALUES (1, 1)");
    twin.fails("INSERT INTO t VALUES (1, 2, 1)");
    twin.fails("INSERT INTO t VALUES (3, NULL, 1)");
    twin.fails("INSERT INTO copied VALUES (2, 1)");
    assertThat(twin.fails("INSERT INTO t VALUES (3, 0, 1)").getMessage()).contains("positive_n");
  }

  @OnEachBackend
  void aForeignKeyBetweenColocatedTablesHolds(Twin twin) throws SQLException {
    twin.script("[sqlite] PRAGMA foreign_keys = ON");
    twin.create("CREATE TABLE parent (id bigint PRIMARY KEY)", "DISTRIBUTED BY HASH(id)");
    twin.create(
        "CREATE TABLE child (p bigint NOT NULL, n int, FOREIGN KEY (p) REFERENCES parent (id) ON"
            + " DELETE CASCADE)",
        "DISTRIBUTED BY HASH(p)");
    twin.execute("INSERT INTO parent" + Sql.values(1, 10, Integer::toString));
    twin.execute("INSERT INTO child" + Sql.values(1, 30, i -> (1 + i % 10) + ", " + i));
    twin.fails("INSERT INTO child VALUES (11, 0)");
    twin.sherd().execute("DELETE FROM parent WHERE id < 6");
    twin.plain().execute("DELETE FROM parent WHERE id < 6");
    assertThat(twin.sherd().count("child")).isEqualTo(15);
  }
}
