package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Route;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** ALTER, DROP, TRUNCATE and indexes reach every shard and partition. */
class SchemaChangeTest {
  @OnEachBackend(only = {Backend.MARIADB, Backend.MYSQL})
  void aParentIsTruncatedWhileForeignKeysAreOff(Twin twin) throws SQLException {
    twin.script(
        """
        CREATE TABLE parent (id int PRIMARY KEY)
        CREATE TABLE near (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id))
        CREATE TABLE far (id int PRIMARY KEY, pid int, FOREIGN KEY (pid) REFERENCES parent (id))
        INSERT INTO parent VALUES (1), (2), (3)
        INSERT INTO near VALUES (1), (2)
        INSERT INTO far VALUES (5, 3)
        SET foreign_key_checks = 0
        TRUNCATE TABLE parent
        TRUNCATE TABLE near
        TRUNCATE TABLE far
        """);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aKeylessTableGetsANewColumnAsItsKey(Twin twin) throws SQLException {
    twin.script(
        "CREATE TABLE t (n int)\nALTER TABLE t ADD COLUMN id int PRIMARY KEY\nINSERT INTO t VALUES (1, 1), (1, 2)");
    twin.fails("INSERT INTO t VALUES (2, 2)");
  }

  /** As pg_dump and Flyway do. */
  @OnEachBackend(except = Backend.SQLITE)
  void aKeylessTableGetsItsPrimaryKeyLater(Twin twin) throws SQLException {
    twin.cluster().withSpares(1);
    String key = "ALTER TABLE t ADD CONSTRAINT t_pk PRIMARY KEY (id)";
    twin.script(
        "CREATE TABLE t (id int NOT NULL, n int)\nINSERT INTO t"
            + Sql.values(1, 30, i -> i % 20 + ", " + i));
    twin.fails(key);
    twin.script(
        "UPDATE t SET id = n\n"
            + key
            + "\nUPDATE t SET id = 40 WHERE id = 4\nINSERT INTO t VALUES (4, 4)");
    twin.fails("INSERT INTO t VALUES (40, 0)");
    assertThat(twin.sherd().route("SELECT n FROM t WHERE id = 7").shards()).hasSizeLessThan(3);

    twin.sherd().script(twin.cluster().adding(4) + "\nALTER CLUSTER REBALANCE");
    twin.check();
    twin.sherd().execute("ALTER TABLE t DISTRIBUTED BY HASH(id)");
    twin.fails("INSERT INTO t VALUES (40, 0)");
    assertThat(twin.sherd().route("SELECT n FROM t WHERE id = 7").shards()).hasSize(1);
  }

  private static void createEvents(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE events (owner bigint NOT NULL, slot int NOT NULL, v int, note varchar(20))",
        "DISTRIBUTED BY HASH(owner) PARTITION BY VALUE(slot)");
    twin.execute(
        "INSERT INTO events"
            + Sql.values(1, 24, i -> "%d, %d, %d, 'n%d'".formatted(i, i % 2, i, i)));
  }

  @OnEachBackend
  void columnChangesReachOldAndNewPartitions(Twin twin) throws SQLException {
    createEvents(twin);
    twin.script(
        """
        ALTER TABLE events ADD COLUMN extra int NOT NULL DEFAULT 5
        INSERT INTO events (owner, slot) VALUES (1, 2), (2, 2)
        ALTER TABLE events RENAME COLUMN v TO w
        INSERT INTO events (owner, slot, w) VALUES (3, 3, 3)
        ALTER TABLE events DROP COLUMN note
        INSERT INTO events VALUES (4, 4, 4, 4), (5, 0, 5, 5)
        """);
    twin.fails("SELECT note FROM events");
    assertThat(twin.cluster().shard(1).rows("SELECT * FROM events").labels())
        .containsExactly("owner", "slot", "w", "extra");
  }

  @OnEachBackend
  void renamedKeyColumnsStillRoute(Twin twin) throws SQLException {
    createEvents(twin);
    twin.script(
        """
        ALTER TABLE events RENAME COLUMN owner TO holder
        ALTER TABLE events RENAME COLUMN slot TO bin
        INSERT INTO events (holder, bin) VALUES (30, 7)
        """);
    Route route = twin.sherd().route("SELECT * FROM events WHERE holder = 30 AND bin = 7");
    assertThat(route.shards()).hasSize(1);
    assertThat(route.partitions()).containsExactly("7");
  }

  @OnEachBackend
  void aKeyColumnCannotBeDropped(Twin twin) throws SQLException {
    createEvents(twin);
    twin.cluster().refuses("ALTER TABLE events DROP COLUMN owner", "owner");
    twin.cluster().refuses("ALTER TABLE events DROP COLUMN slot", "slot");
  }

  @OnEachBackend
  void indexesReachEveryPartitionAndLaterOnes(Twin twin) throws SQLException {
    createEvents(twin);
    twin.script("CREATE INDEX by_v ON events (v)\nINSERT INTO events (owner, slot) VALUES (1, 9)");
    assertThat(indexedColumns(twin.cluster()))
        .allSatisfy(columns -> assertThat(columns).containsExactly("v"))
        .isNotEmpty();
    twin.fails("CREATE INDEX by_v ON events (note)");
    twin.execute("DROP INDEX by_v" + twin.backend().pick("", "", " ON events"));
    twin.execute("INSERT INTO events (owner, slot) VALUES (1, 10)");
    assertThat(indexedColumns(twin.cluster())).allMatch(List::isEmpty);
  }

  @OnEachBackend
  void anIndexThatFailsOnOneShardIsOnNone(Twin twin) throws SQLException {
    createEvents(twin);
    twin.execute("INSERT INTO events (owner, slot) VALUES (1, 1)");
    twin.fails("CREATE UNIQUE INDEX once ON events (owner, slot)");
    assertThat(indexedColumns(twin.cluster())).allMatch(List::isEmpty);
    twin.execute("INSERT INTO events" + Sql.values(1, 24, i -> i + ", " + i % 2 + ", 0, NULL"));
  }

  @OnEachBackend
  void truncateEmptiesEveryShard(Twin twin) throws SQLException {
    createEvents(twin);
    twin.plain().execute("DELETE FROM events");
    twin.sherd().execute("TRUNCATE TABLE events");
    assertThat(twin.cluster().storedRows("events")).containsOnly(0L);
    twin.execute("INSERT INTO events VALUES (1, 1, 1, 'again')");
  }

  @OnEachBackend
  void dropLeavesNothingAndFreesTheName(Twin twin) throws SQLException {
    createEvents(twin);
    twin.execute("DROP TABLE events");
    for (int i = 0; i < 4; i++) {
      assertThat(twin.cluster().shard(i).tables()).noneMatch(name -> name.startsWith("events"));
    }
    twin.fails("SELECT * FROM events");
    twin.fails("DROP TABLE events");
    twin.execute("DROP TABLE IF EXISTS events");
    twin.create("CREATE TABLE events (id int PRIMARY KEY)", "DISTRIBUTED BY BROADCAST");
    twin.execute("INSERT INTO events VALUES (1)");
  }

  @OnEachBackend
  void ddlFailsAsOnOneDatabase(Twin twin) throws SQLException {
    createEvents(twin);
    twin.fails("CREATE TABLE events (id int PRIMARY KEY)");
    twin.fails("ALTER TABLE events ADD COLUMN v int");
    twin.fails("ALTER TABLE events DROP COLUMN nope");
    twin.fails("CREATE INDEX i ON events (nope)");
    twin.execute("CREATE TABLE IF NOT EXISTS events (id int PRIMARY KEY)");
  }

  @OnEachBackend
  void ddlInATransactionBehavesAsTheBackendsDoes(Twin twin) throws Exception {
    createEvents(twin);
    twin.begin();
    twin.execute("DELETE FROM events WHERE v < 12");
    twin.execute("ALTER TABLE events ADD COLUMN extra int");
    twin.execute("CREATE TABLE fresh (id int PRIMARY KEY)");
    twin.execute("INSERT INTO fresh VALUES (1), (2), (3)");
    twin.assertSameTables();
    twin.rollback();
    assertThat(twin.sherd().tables()).containsExactlyInAnyOrderElementsOf(twin.plain().tables());
  }

  @OnEachBackend
  void aPreparedStatementFollowsANewLayout(Cluster cluster) throws SQLException {
    Client sherd = cluster.sherd();
    sherd.execute("CREATE TABLE t (a bigint, b bigint) DISTRIBUTED BY HASH(a)");
    try (PreparedStatement select =
        sherd.connection().prepareStatement("SELECT b FROM t WHERE a = ?")) {
      select.setLong(1, 1);
      assertThat(Rows.of(select.executeQuery()).lines()).isEmpty();
      sherd.script(
          "DROP TABLE t\nCREATE TABLE t (a bigint, b bigint) DISTRIBUTED BY HASH(b)\nINSERT INTO t"
              + Sql.values(1, 20, i -> "1, " + i));
      assertThat(Rows.of(select.executeQuery()).lines()).hasSize(20);
    }
  }

  private static List<List<String>> indexedColumns(Cluster cluster) throws SQLException {
    List<List<String>> columns = new ArrayList<>();
    for (int i = 0; i < cluster.shards(); i++) {
      Connection shard = cluster.shard(i).connection();
      for (String table : cluster.physicalTables(i, "events")) {
        columns.add(
            Rows.of(shard.getMetaData().getIndexInfo(shard.getCatalog(), null, table, false, true))
                .column("COLUMN_NAME"));
      }
    }
    return columns;
  }
}
