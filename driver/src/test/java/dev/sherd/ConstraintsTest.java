package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;

/** A constraint holds across the cluster, or sherd.constraints says what happens. */
class ConstraintsTest {
  private static final String UNIQUE_EMAIL =
      "CREATE TABLE t (id bigint PRIMARY KEY, email varchar(40) UNIQUE) DISTRIBUTED BY HASH(id)";

  @OnEachBackend
  void strictRefusesWhatOnePhysicalTableCannotCheck(Cluster cluster) throws SQLException {
    cluster.refusesWith("0A000", UNIQUE_EMAIL, "email", "sherd.constraints");
    cluster.refusesWith(
        "0A000",
        "CREATE TABLE t (id bigint PRIMARY KEY, owner int) DISTRIBUTED BY HASH(owner)",
        "owner",
        "sherd.constraints");
    cluster.refusesWith(
        "0A000",
        "CREATE TABLE t (id bigint PRIMARY KEY, slot int) DISTRIBUTED BY HASH(id) PARTITION BY"
            + " VALUE(slot)",
        "slot",
        "sherd.constraints");
    cluster.sherd().execute("CREATE TABLE parent (id bigint PRIMARY KEY, code int)");
    cluster.refusesWith(
        "0A000", "CREATE UNIQUE INDEX by_code ON parent (code)", "sherd.constraints");
    cluster.refusesWith(
        "0A000",
        "CREATE TABLE child (id bigint PRIMARY KEY, p bigint, FOREIGN KEY (p) REFERENCES parent"
            + " (id))",
        "sherd.constraints");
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
