package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Overlap;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import dev.sherd.testing.Twin;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/** Foreign keys whose rows lie apart hold as they would in one database. */
class ForeignKeyTest {
  private static void create(Twin twin, String actions, String parentLayout, String childLayout)
      throws SQLException {
    twin.script("[sqlite] PRAGMA foreign_keys = ON");
    twin.create(
        "CREATE TABLE parent (id int PRIMARY KEY, day int NOT NULL DEFAULT 1)", parentLayout);
    twin.create(
        "CREATE TABLE child (id int PRIMARY KEY, pid int, day int NOT NULL DEFAULT 1, CONSTRAINT fk FOREIGN KEY (pid) REFERENCES parent (id) "
            + actions
            + ")",
        childLayout);
    twin.execute("INSERT INTO parent (id)" + Sql.values(1, 12, Integer::toString));
    twin.execute(
        "INSERT INTO child (id, pid)"
            + Sql.values(1, 20, i -> i + ", " + (i == 20 ? null : 1 + i % 8)));
  }

  private static void create(Twin twin, String actions) throws SQLException {
    create(twin, actions, "DISTRIBUTED BY HASH(id)", "DISTRIBUTED BY HASH(id)");
  }

  @OnEachBackend
  void everyPairOfLayoutsRestricts(Twin twin) throws SQLException {
    String hashed = "DISTRIBUTED BY HASH(id)";
    String daily = "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)";
    String single = "DISTRIBUTED BY SINGLE";
    String copied = "DISTRIBUTED BY BROADCAST";
    for (List<String> layouts :
        List.of(
            List.of(hashed, hashed),
            List.of(daily, daily),
            List.of(single, hashed),
            List.of(hashed, single),
            List.of(hashed, copied),
            List.of(copied, daily))) {
      create(twin, "", layouts.get(0), layouts.get(1));
      for (String sql :
          List.of(
              "INSERT INTO child (id, pid) VALUES (50, 3), (51, 99)",
              "UPDATE child SET pid = pid + 5",
              "DELETE FROM parent WHERE id > 7",
              "UPDATE parent SET id = 70 WHERE id = 2")) {
        assertThat(twin.fails(sql).getMessage())
            .as("%s", layouts)
            .containsIgnoringCase("foreign key");
      }
      twin.script(
          """
          UPDATE child SET pid = 9 WHERE id = 1
          UPDATE parent SET id = 110 WHERE id = 10
          DELETE FROM parent WHERE id > 9
          """);
      DatabaseMetaData metaData = twin.sherd().connection().getMetaData();
      String database = twin.sherd().connection().getCatalog();
      assertThat(Rows.of(metaData.getImportedKeys(database, null, "child")).column("PKTABLE_NAME"))
          .containsExactly("parent");
      assertThat(
              Rows.of(metaData.getExportedKeys(database, null, "parent")).column("FKCOLUMN_NAME"))
          .containsExactly("pid");
      assertThat(twin.sherd().ddl("child")).contains("REFERENCES");
      assertRefused(() -> twin.sherd().execute("DROP TABLE parent"), "child");
      assertRefused(() -> twin.sherd().execute("TRUNCATE TABLE parent"), "child");
      twin.assertSameTables();
      twin.script("DROP TABLE child\nDROP TABLE parent");
    }
  }

  @OnEachBackend
  void actionsCascadeOnward(Twin twin) throws SQLException {
    create(twin, "ON DELETE CASCADE ON UPDATE CASCADE");
    twin.execute(
        "CREATE TABLE leaf (id int PRIMARY KEY, code int UNIQUE, cid int, FOREIGN KEY (cid) REFERENCES child (id) ON DELETE SET NULL)");
    twin.execute("INSERT INTO leaf" + Sql.values(1, 20, i -> i + ", " + i + ", " + (21 - i)));
    twin.script(
        """
        DELETE FROM parent WHERE id IN (1, 2, 11)
        UPDATE parent SET id = id + 100 WHERE id < 6
        [sqlite mariadb] REPLACE INTO parent VALUES (6, 2)
        """);
    if (twin.backend() == Backend.MYSQL) {
      twin.cluster().refusesWith("0A000", "REPLACE INTO parent VALUES (6, 2)", "children");
    }
    twin.assertSameTables();
  }

  /**
   * The backend cascades to the lines by itself, and would leave their entries and notes behind.
   */
  @OnEachBackend
  void theBackendsOwnCascadeKeepsIndexesAndKeys(Twin twin) throws SQLException {
    twin.script("[sqlite] PRAGMA foreign_keys = ON\nCREATE TABLE orders (id int PRIMARY KEY)");
    twin.create(
        "CREATE TABLE items (id int PRIMARY KEY, oid int NOT NULL, FOREIGN KEY (oid) REFERENCES orders (id) ON DELETE CASCADE)",
        "DISTRIBUTED BY HASH(oid)");
    twin.execute(
        "CREATE TABLE notes (id int PRIMARY KEY, item int, FOREIGN KEY (item) REFERENCES items (id) ON DELETE CASCADE)");
    twin.execute("INSERT INTO orders" + Sql.values(1, 6, Integer::toString));
    twin.execute("INSERT INTO items" + Sql.values(1, 18, i -> i + ", " + (1 + i % 6)));
    twin.execute("INSERT INTO notes" + Sql.values(1, 18, i -> i + ", " + i));
    twin.execute("DELETE FROM orders WHERE id < 4");
    twin.execute("INSERT INTO items VALUES (1, 5)");
  }

  @OnEachBackend(except = {Backend.MARIADB, Backend.MYSQL})
  void aTreeGoesWithItsRootHoweverDeep(Twin twin) throws SQLException {
    twin.script(
        "[sqlite] PRAGMA foreign_keys = ON\nCREATE TABLE node (id int PRIMARY KEY, up int REFERENCES node ON DELETE CASCADE)");
    twin.execute("INSERT INTO node" + Sql.values(1, 250, i -> i + ", " + (i == 1 ? 250 : i - 1)));
    twin.execute("DELETE FROM node WHERE id = 100");
    assertThat(twin.sherd().count("node")).isZero();
  }

  @OnEachBackend(except = {Backend.MARIADB, Backend.MYSQL})
  void aDeferredKeyIsCheckedAtTheCommit(Twin twin) throws Exception {
    create(twin, "DEFERRABLE INITIALLY DEFERRED");
    twin.begin();
    twin.script(
        "INSERT INTO child (id, pid) VALUES (50, 50)\nDELETE FROM parent WHERE id = 1\nINSERT INTO parent (id) VALUES (50), (1)");
    twin.commit();
    twin.begin();
    twin.execute("INSERT INTO child (id, pid) VALUES (51, 51)");
    twin.fails(
        connection -> {
          connection.commit();
          return null;
        });
    twin.rollback();
  }

  @OnEachBackend
  void keysThatAreTurnedOffAreNotChecked(Twin twin) throws SQLException {
    if (twin.backend().isPostgres()) {
      twin.cluster().admin(0).execute("GRANT SET ON PARAMETER session_replication_role TO PUBLIC");
    }
    create(twin, "ON DELETE CASCADE");
    twin.execute(
        twin.backend()
            .pick(
                "PRAGMA foreign_keys = OFF",
                "SET session_replication_role = replica",
                "SET foreign_key_checks = 0"));
    twin.script("INSERT INTO child (id, pid) VALUES (50, 99)\nDELETE FROM parent");
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aNewKeyMustHoldForTheOldRows(Twin twin) throws SQLException {
    create(twin, "");
    String drop =
        "ALTER TABLE child DROP "
            + (twin.backend().isPostgres() ? "CONSTRAINT" : "FOREIGN KEY")
            + " fk";
    String add = "ALTER TABLE child ADD CONSTRAINT fk FOREIGN KEY (pid) REFERENCES parent (id)";
    twin.script(drop + "\nINSERT INTO child (id, pid) VALUES (50, 99)");
    twin.fails(add);
    twin.script("UPDATE child SET pid = 98 WHERE id = 50\nDELETE FROM child WHERE id = 50\n" + add);
    twin.script(
        "ALTER TABLE parent RENAME COLUMN id TO pk\nALTER TABLE child RENAME COLUMN pid TO fk");
    twin.fails("INSERT INTO child (id, fk) VALUES (50, 99)");
    twin.fails("DELETE FROM parent");
  }

  @OnEachBackend
  void aSingleChildStillTellsItsKeys(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    client.script("CREATE TABLE parent (id int PRIMARY KEY)\nINSERT INTO parent VALUES (1)");
    client.execute(
        "CREATE TABLE child (id "
            + cluster.backend().identityType()
            + ", pid int, FOREIGN KEY (pid) REFERENCES parent (id)) DISTRIBUTED BY SINGLE");
    assertThat(client.insert("INSERT INTO child (pid) VALUES (1), (1)")).containsExactly(1L, 2L);
  }

  @OnEachBackend
  void aDeleteAndAnInsertThatRaceLeaveNoOrphan(Cluster cluster) throws Exception {
    if (cluster.backend() == Backend.SQLITE) {
      cluster.with("foreign_keys", "on");
    }
    // There the two often deadlock, which takes a second to end.
    int rounds = cluster.backend().isMySqlFamily() ? 10 : 40;
    Client client = cluster.with("sherd.deadlockTimeout", "PT1S").sherd();
    client.script(
        "CREATE TABLE parent (id int PRIMARY KEY)\nCREATE TABLE child (id int PRIMARY KEY, pid int, FOREIGN KEY (pid) REFERENCES parent (id))");
    client.execute("INSERT INTO parent" + Sql.values(1, rounds, Integer::toString));
    List<Client> racers = List.of(cluster.connectAsAnotherJvm(), cluster.connectAsAnotherJvm());
    CyclicBarrier together = new CyclicBarrier(2);
    Threads.run(
        2,
        racer ->
            () -> {
              for (int id = 1; id <= rounds; id++) {
                together.await(30, TimeUnit.SECONDS);
                try {
                  racers
                      .get(racer)
                      .execute(
                          racer == 0
                              ? "DELETE FROM parent WHERE id = " + id
                              : "INSERT INTO child VALUES (" + (id + 1) + ", " + id + ")");
                } catch (SQLException lost) {
                  assertThat(lost.getMessage()).containsPattern("(?i)foreign key|rolled back");
                }
              }
              return true;
            });
    assertThat(client.lines("SELECT pid FROM child WHERE pid NOT IN (SELECT id FROM parent)"))
        .isEmpty();
  }

  /** The child is committed and not yet visible, and the lock on its parent has gone. */
  @OnEachBackend(only = Backend.POSTGRESQL)
  void aDeleteWaitsForAChildThatIsStillBeingCommitted(Cluster cluster) throws Exception {
    try (Interceptor driver = new Interceptor(cluster.databases().url(0))) {
      Client client = cluster.with("sherd.recoveryInterval", "PT0.2S").sherd();
      client.script(
          "CREATE TABLE parent (id int PRIMARY KEY)\nCREATE TABLE child (id int PRIMARY KEY, pid int REFERENCES parent)");
      client.execute("INSERT INTO parent VALUES (?)", cluster.keyOn(0));
      Client other = cluster.connectAsAnotherJvm();
      AtomicBoolean first = new AtomicBoolean(true);
      List<String> states = new CopyOnWriteArrayList<>();
      driver.set(
          (call, proceed) -> {
            if (call.sql().startsWith("COMMIT PREPARED") && first.getAndSet(false)) {
              states.add(assertRefused(() -> other.execute("DELETE FROM parent")).getSQLState());
            }
            return proceed.call();
          });
      client.execute("INSERT INTO child VALUES (?, ?)", cluster.keyOn(1), cluster.keyOn(0));
      assertThat(states).containsExactly("23503");
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aChildIsCheckedByTheValueThatItStores(Twin twin) throws SQLException {
    twin.script(
        """
        CREATE TABLE code (c varchar(9) PRIMARY KEY)
        CREATE TABLE price (p decimal(6, 2) PRIMARY KEY)
        CREATE TABLE stamp (d date PRIMARY KEY)
        CREATE TABLE item (id int PRIMARY KEY, c varchar(9), p decimal(6, 2), d date, FOREIGN KEY (c) REFERENCES code (c), FOREIGN KEY (p) REFERENCES price (p), FOREIGN KEY (d) REFERENCES stamp (d))
        INSERT INTO code VALUES ('009'), ('8')
        INSERT INTO price VALUES (1.01)
        INSERT INTO stamp VALUES ('2026-03-01')
        """);
    twin.execute(
        "INSERT INTO item VALUES (1, ?, 1.011, ?)",
        8,
        LocalDateTime.parse("2026-03-01T10:00:00.25"));
    twin.fails("INSERT INTO item (id, c) VALUES (2, ?)", 9);
  }

  @OnEachBackend(only = Backend.SQLITE)
  void childrenAreComparedAsTheirParentCompares(Twin twin) throws SQLException {
    twin.script(
        """
        PRAGMA foreign_keys = ON
        CREATE TABLE loose (e text COLLATE NOCASE PRIMARY KEY)
        CREATE TABLE exact (e text PRIMARY KEY)
        CREATE TABLE whole (n int PRIMARY KEY)
        CREATE TABLE child (id int PRIMARY KEY, l text REFERENCES loose, e text COLLATE NOCASE REFERENCES exact ON DELETE CASCADE, n REFERENCES whole)
        INSERT INTO loose VALUES ('Ann')
        INSERT INTO exact VALUES ('a'), ('A')
        INSERT INTO whole VALUES (1)
        INSERT INTO child VALUES (1, 'ann', 'A', '1'), (2, NULL, 'a', 1)
        DELETE FROM exact WHERE e = 'a'
        """);
    twin.fails("DELETE FROM loose");
    twin.fails("DELETE FROM whole");
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aCascadeFindsAChildThatIsMoving(Cluster cluster) throws Exception {
    Client client = cluster.sherd();
    client.script(
        """
        CREATE TABLE parent (id int PRIMARY KEY)
        CREATE TABLE child (k int, pid int, FOREIGN KEY (pid) REFERENCES parent (id) ON DELETE CASCADE) DISTRIBUTED BY HASH(k)
        INSERT INTO parent VALUES (1)
        """);
    client.execute("INSERT INTO child VALUES (?, 1)", cluster.keyOn(3));
    Overlap.run(cluster, "UPDATE child SET k = " + cluster.keyOn(0), "DELETE FROM parent");
    assertThat(client.count("child")).isZero();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void theBackendsOwnCascadeKeepsTheIndexOfANewChild(Cluster cluster) throws Exception {
    Client client = cluster.sherd();
    client.script(
        """
        CREATE TABLE parent (id int PRIMARY KEY) DISTRIBUTED BY BROADCAST
        CREATE TABLE child (id int PRIMARY KEY, k int, pid int, FOREIGN KEY (pid) REFERENCES parent (id) ON DELETE CASCADE) DISTRIBUTED BY HASH(k)
        INSERT INTO parent VALUES (1), (2)
        """);
    Overlap.run(
        cluster,
        "INSERT INTO child VALUES (11, " + cluster.keyOn(2) + ", 1)",
        "DELETE FROM parent WHERE id = 1");
    assertThat(client.execute("INSERT INTO child VALUES (11, 1, 2)")).isOne();
  }

  @OnEachBackend
  void nothingOnTheFirstShardWritesPastAKey(Cluster cluster) throws SQLException {
    Backend backend = cluster.backend();
    Client client = cluster.sherd();
    String writer =
        backend.pick(
            "CREATE TRIGGER w AFTER INSERT ON other BEGIN DELETE FROM parent; END",
            "CREATE FUNCTION w() RETURNS void AS 'DELETE FROM parent' LANGUAGE sql",
            "CREATE TRIGGER w AFTER INSERT ON other FOR EACH ROW DELETE FROM parent");
    String child =
        "CREATE TABLE child (id int PRIMARY KEY, pid int, FOREIGN KEY (pid) REFERENCES parent (id))";
    client.script(
        """
        [sqlite] PRAGMA foreign_keys = ON
        CREATE TABLE parent (id integer PRIMARY KEY) DISTRIBUTED BY SINGLE
        CREATE TABLE other (id int) DISTRIBUTED BY SINGLE
        INSERT INTO parent VALUES (1)
        """
            + writer);
    if (!backend.isPostgres()) {
      cluster.refusesWith("0A000", child, "could write parent");
      client.execute("DROP TRIGGER w");
    }
    if (backend != Backend.SQLITE) {
      client.execute("CREATE VIEW v AS SELECT * FROM parent");
      cluster.refusesWith("0A000", child, "view v");
      client.execute("DROP VIEW v");
    }
    client.script(child + "\nINSERT INTO child VALUES (1, 1)");
    if (backend.isPostgres()) {
      cluster.refusesWith("23503", "SELECT w()");
    } else {
      cluster.refusesWith("0A000", writer, "foreign key");
    }
    cluster.refuses("UPDATE parent SET " + backend.pick("rowid", "ctid", "_rowid") + " = 9");
  }

  @OnEachBackend(except = {Backend.MARIADB, Backend.MYSQL})
  void aDeferredCheckIsNotLost(Twin twin) throws Exception {
    create(twin, "DEFERRABLE INITIALLY DEFERRED");
    twin.begin();
    twin.execute("INSERT INTO child (id, pid) VALUES (50, 50)");
    assertRefused(
        () -> twin.sherd().execute("ALTER TABLE child RENAME COLUMN pid TO q"), "deferred");
    if (twin.backend().isPostgres()) {
      assertRefused(() -> twin.sherd().execute("SET CONSTRAINTS fk IMMEDIATE"), "ALL");
      twin.fails("SET CONSTRAINTS ALL IMMEDIATE");
      twin.rollback();
      twin.begin();
      twin.execute("SET CONSTRAINTS ALL IMMEDIATE");
      twin.fails("INSERT INTO child (id, pid) VALUES (50, 50)");
    }
    twin.rollback();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void theColumnsOfAKeyKeepTheirValues(Twin twin) throws SQLException {
    create(twin, "", "DISTRIBUTED BY SINGLE", "DISTRIBUTED BY HASH(id)");
    twin.cluster()
        .refusesWith("0A000", "ALTER TABLE parent ALTER id TYPE bigint USING id + 100", "widened");
    twin.cluster().refusesWith("0A000", "ALTER TABLE child ALTER pid TYPE smallint", "widened");
    twin.script("ALTER TABLE parent ALTER id TYPE bigint\nALTER TABLE child ALTER pid TYPE bigint");
  }

  @OnEachBackend(only = Backend.SQLITE)
  void droppingAParentCannotCascadeUnseen(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .script(
            """
        PRAGMA foreign_keys = ON
        CREATE TABLE parent (id int PRIMARY KEY)
        CREATE TABLE child (id int PRIMARY KEY, pid int REFERENCES parent ON DELETE CASCADE) DISTRIBUTED BY HASH(pid)
        """);
    cluster.refusesWith("0A000", "DROP TABLE parent", "child");
  }

  @OnEachBackend
  void aBatchEntryCannotReferToALaterOne(Twin twin) throws SQLException {
    twin.script(
        "[sqlite] PRAGMA foreign_keys = ON\nCREATE TABLE node (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES node (id))");
    assertRefused(
        () ->
            twin.sherd()
                .batch("INSERT INTO node VALUES (?, ?)", List.of(List.of(6, 7), List.of(7, 7))),
        "foreign key");
    twin.sherd().execute("DELETE FROM node");
  }

  @OnEachBackend
  void whatSherdCannotEnforceIsRefused(Twin twin) throws SQLException {
    create(
        twin,
        "ON UPDATE CASCADE",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)",
        "DISTRIBUTED BY HASH(id)");
    Cluster cluster = twin.cluster();
    cluster.refusesWith("0A000", "ALTER TABLE parent LIFECYCLE 3", "child");
    cluster.refusesWith("0A000", "ALTER TABLE parent DROP PARTITION (1)", "child");
    cluster.refusesWith(
        "0A000",
        "UPDATE parent SET id = CASE id WHEN 1 THEN 2 ELSE 1 END WHERE id < 3",
        "one by one");
    cluster
        .sherd()
        .execute("CREATE TABLE log (id int PRIMARY KEY) PARTITION BY VALUE(id) LIFECYCLE 3");
    cluster.refusesWith(
        "0A000",
        "CREATE TABLE c (id int PRIMARY KEY, l int, FOREIGN KEY (l) REFERENCES log (id))",
        "LIFECYCLE");
    cluster.sherd().execute("DROP TABLE log");
    if (twin.backend().isPostgres()) {
      cluster.refusesWith(
          "0A000",
          "CREATE TABLE c (id int PRIMARY KEY, p int REFERENCES parent ON DELETE SET DEFAULT)",
          "SET DEFAULT");
      Client client = cluster.connect();
      client.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      assertRefused(() -> client.execute("DELETE FROM parent WHERE id = 12"), "READ COMMITTED");
    }
  }

  @OnEachBackend
  void theParentsOfManyRowsAreCheckedTogether(Twin twin) throws SQLException {
    twin.script("[sqlite] PRAGMA foreign_keys = ON");
    twin.create(
        "CREATE TABLE stock (store int, item varchar(9), PRIMARY KEY (store, item))",
        "DISTRIBUTED BY HASH(store)");
    twin.create(
        "CREATE TABLE sales (id int PRIMARY KEY, store int, item varchar(9), FOREIGN KEY (store, item) REFERENCES stock (store, item) ON DELETE CASCADE)",
        "DISTRIBUTED BY HASH(id)");
    twin.batch(
        "INSERT INTO stock VALUES (?, ?)",
        IntStream.range(0, 30).mapToObj(i -> List.of(i % 3, "i" + i)).toList());
    twin.batch(
        "INSERT INTO sales VALUES (?, ?, ?)",
        IntStream.range(0, 60).mapToObj(i -> List.of(i, i % 3, "i" + i % 30)).toList());
    twin.fails("INSERT INTO sales VALUES (70, 1, 'i1'), (71, 1, 'i2'), (72, 1, 'i4')");
    twin.fails("INSERT INTO sales VALUES (70, 1, 'i1'), (71, 2, 'i1'), (72, 0, 'i1')");
    twin.script(
"""
INSERT INTO sales VALUES (70, 1, 'i1'), (71, 1, NULL), (72, 1, 'i4'), (73, 1, 'i7')
DELETE FROM stock WHERE item < 'i2'
""");
  }

  @OnEachBackend
  void aParentIsCheckedAgainOnceItMayHaveGone(Twin twin) throws SQLException {
    create(
        twin,
        "ON DELETE CASCADE ON UPDATE CASCADE",
        "DISTRIBUTED BY HASH(day)",
        "DISTRIBUTED BY HASH(id)");
    for (String removal :
        List.of(
            "DELETE FROM parent WHERE id = 50",
            "DELETE FROM parent",
            "UPDATE parent SET id = 51 WHERE id = 50",
            "ROLLBACK TO SAVEPOINT s")) {
      twin.begin();
      twin.execute("SAVEPOINT s");
      twin.execute("INSERT INTO parent (id) VALUES (50)");
      twin.execute("INSERT INTO child (id, pid) VALUES (50, 50)");
      twin.execute(removal);
      twin.fails("INSERT INTO child (id, pid) VALUES (51, 50)");
      twin.rollback();
    }
    twin.begin();
    twin.execute("INSERT INTO child (id, pid) VALUES (50, 12)");
    twin.commit();
    twin.execute("DELETE FROM parent WHERE id = 12");
    twin.begin();
    twin.fails("INSERT INTO child (id, pid) VALUES (50, 12)");
    twin.rollback();
  }

  @OnEachBackend(except = Backend.POSTGRESQL)
  void aParentWhoseInsertFailedIsNotTakenToExist(Twin twin) throws SQLException {
    create(twin, "", "DISTRIBUTED BY HASH(day)", "DISTRIBUTED BY HASH(id)");
    twin.begin();
    twin.fails("INSERT INTO parent (id) VALUES (50), (51), (52), (1)");
    twin.fails("INSERT INTO child (id, pid) VALUES (50, 50)");
    twin.rollback();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void aParentThatTheTransactionInsertedIsKeptFromOthers(Cluster cluster) throws Exception {
    Client client = cluster.sherd();
    client.script(
        """
        CREATE TABLE parent (id int PRIMARY KEY, name int UNIQUE) DISTRIBUTED BY HASH(id)
        CREATE TABLE child (id int PRIMARY KEY, pid int, FOREIGN KEY (pid) REFERENCES parent (id) ON DELETE CASCADE) DISTRIBUTED BY HASH(id)
        BEGIN
        INSERT INTO parent VALUES (1, 1)
        """);
    client.execute("INSERT INTO child" + Sql.values(1, 9, i -> i + ", 1"));
    Client other = cluster.connectAsAnotherJvm();
    Threads.run(
        2, i -> () -> i == 0 ? client.execute("COMMIT") : other.execute("DELETE FROM parent"));
    assertThat(client.count("child")).isEqualTo(9 * client.count("parent"));
  }

  @OnEachBackend
  void theChildInAnyOfSeveralTablesHoldsItsParent(Twin twin) throws SQLException {
    twin.script("[sqlite] PRAGMA foreign_keys = ON");
    twin.create("CREATE TABLE parent (id int PRIMARY KEY)", "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO parent" + Sql.values(1, 6, Integer::toString));
    for (int i = 1; i <= 4; i++) {
      twin.create(
          "CREATE TABLE c%d (id int PRIMARY KEY, pid int, CONSTRAINT fk%<d FOREIGN KEY (pid) REFERENCES parent (id))"
              .formatted(i),
          "DISTRIBUTED BY HASH(id)");
      twin.execute("INSERT INTO c" + i + " VALUES (?, ?)", 10 * i, i);
    }
    for (int i = 1; i <= 4; i++) {
      assertThat(twin.fails("DELETE FROM parent WHERE id IN (5, ?)", i).getMessage())
          .contains(twin.backend() == Backend.SQLITE ? "FOREIGN KEY" : "fk" + i);
    }
    twin.execute("DELETE FROM parent WHERE id > 4");
  }

  @OnEachBackend(except = {Backend.SQLITE, Backend.POSTGRESQL})
  void aHeldParentDoesNotStandForOneThatOnlyHashesAlike(Twin twin) throws SQLException {
    String text =
        "varchar(5) COLLATE utf8mb4_"
            + (twin.backend() == Backend.MARIADB ? "uca1400" : "0900")
            + "_as_cs";
    for (List<String> each :
        List.of(
            List.of(text, text, "'a'", "'A'"),
            List.of(text, text, "'a'", "'\u00e1'"),
            List.of("binary(3)", "varbinary(5)", "x'610000'", "x'61'"),
            List.of("binary(3)", "varbinary(5)", "x'61'", "x'61'"),
            List.of("varbinary(2)", "varbinary(5)", "x'6162'", "x'616263'"))) {
      twin.create(
          "CREATE TABLE parent (k " + each.get(0) + " PRIMARY KEY, n int UNIQUE)",
          "DISTRIBUTED BY HASH(k)");
      twin.create(
          "CREATE TABLE child (id int PRIMARY KEY, k %s, FOREIGN KEY (k) REFERENCES parent (k))"
              .formatted(each.get(1)),
          "DISTRIBUTED BY HASH(id)");
      twin.begin();
      twin.execute("INSERT INTO parent VALUES (" + each.get(2) + ", 1)");
      twin.fails("INSERT INTO child VALUES (1, " + each.get(3) + ")");
      twin.execute("INSERT INTO child SELECT 2, k FROM parent");
      twin.commit();
      twin.script("DROP TABLE child\nDROP TABLE parent");
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aTimeIsComparedInTheChildsOwnType(Twin twin) throws SQLException {
    String layout = "DISTRIBUTED BY HASH(id)";
    twin.create("CREATE TABLE days (id int, day date UNIQUE, at timestamptz UNIQUE)", layout);
    twin.create(
        "CREATE TABLE events (id int, day timestamp REFERENCES days (day), at timestamp REFERENCES days (at))",
        layout);
    twin.execute("SET TIME ZONE 'UTC'");
    twin.execute("INSERT INTO days VALUES (1, '2020-01-01', '2020-01-01 07:00+00')");
    twin.fails("INSERT INTO events VALUES (1, '2020-01-01 10:00', NULL)");
    twin.fails("INSERT INTO events VALUES (1, NULL, '2020-01-01 10:00+03')");
    twin.execute("INSERT INTO events VALUES (1, '2020-01-01 00:00', '2020-01-01 07:00+03')");
    twin.fails("UPDATE events SET day = '2020-01-01 10:00'");
    twin.fails("DELETE FROM days");
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aDeferredKeyLetsOnlyOneOfADeleteAndAnInsertCommit(Cluster cluster) throws Exception {
    cluster
        .sherd()
        .script(
            """
        CREATE TABLE owner (id int PRIMARY KEY)
        CREATE TABLE pet (id int PRIMARY KEY, owner_id int REFERENCES owner DEFERRABLE INITIALLY DEFERRED)
        INSERT INTO owner SELECT generate_series(1, 40)
        """);
    List<Client> racers = List.of(cluster.connect(), cluster.connectAsAnotherJvm());
    List<String> writes =
        List.of(
            "DELETE FROM owner WHERE id = ?",
            "INSERT INTO pet SELECT 1000 + n, n FROM (SELECT CAST(? AS int)) AS given (n)");
    CyclicBarrier written = new CyclicBarrier(2);
    for (int id = 1; id <= 40; id++) {
      int owner = id;
      List<Boolean> committed =
          Threads.run(
              2,
              racer ->
                  () -> {
                    Client client = racers.get(racer);
                    client.connection().setAutoCommit(false);
                    if (owner % 2 == 0 || racer == 1) {
                      client.execute(writes.get(racer), owner);
                    }
                    written.await();
                    try {
                      if (owner % 2 == 1 && racer == 0) {
                        client.execute(writes.get(racer), owner);
                      }
                      client.connection().commit();
                      return true;
                    } catch (SQLException e) {
                      assertThat(e.getSQLState()).isEqualTo("23503");
                      client.connection().rollback();
                      return false;
                    }
                  });
      assertThat(committed).containsExactlyInAnyOrder(true, false);
    }
    assertThat(cluster.sherd().numbers("SELECT owner_id FROM pet"))
        .containsExactlyInAnyOrderElementsOf(cluster.sherd().numbers("SELECT id FROM owner"));
  }

  @OnEachBackend(only = Backend.SQLITE)
  void aDeferredKeyIsCheckedHoweverLikeCompares(Cluster cluster) throws Exception {
    Client client = cluster.with("foreign_keys", "on").sherd();
    client.script(
        """
        PRAGMA case_sensitive_like = ON
        CREATE TABLE owner (id int PRIMARY KEY) DISTRIBUTED BY HASH(id)
        CREATE TABLE pet (id int references owner deferrable initially deferred) DISTRIBUTED BY HASH(id)
        """);
    client.connection().setAutoCommit(false);
    client.execute("INSERT INTO owner VALUES (?)", cluster.keyOn(0));
    client.execute("INSERT INTO pet VALUES (?)", cluster.keyOn(1));
    assertThatThrownBy(client.connection()::commit).hasMessageContaining("FOREIGN KEY");
    assertThat(cluster.connect().count("owner")).isZero();
  }
}
