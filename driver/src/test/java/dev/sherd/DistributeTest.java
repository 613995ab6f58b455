package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** An existing database is adopted, and its tables are distributed one at a time. */
class DistributeTest {
  private static void adopt(Twin twin) throws SQLException {
    twin.before(
        """
        [sqlite] PRAGMA foreign_keys = ON
        CREATE TABLE customers (id %1$s, email varchar(40) NOT NULL UNIQUE, city varchar(20) DEFAULT 'Oslo', CONSTRAINT named CHECK (email <> ''))
        CREATE TABLE orders (id %1$s, customer int NOT NULL, placed date NOT NULL, total decimal(8, 2), CONSTRAINT buyer FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE)
        CREATE INDEX by_day ON orders (placed)
        INSERT INTO customers (email) %2$s
        INSERT INTO orders (customer, placed, total) %3$s
        """
            .formatted(
                twin.backend()
                    .pick(
                        "integer PRIMARY KEY AUTOINCREMENT",
                        "serial PRIMARY KEY",
                        "int AUTO_INCREMENT PRIMARY KEY"),
                Sql.values(1, 20, i -> "'c" + i + "'"),
                Sql.values(1, 60, i -> (1 + i % 20) + ", '2026-03-2" + i % 5 + "', " + i + ".25"))
            .replace("  VALUES", " VALUES"));
    twin.script("[sqlite] PRAGMA foreign_keys = ON");
  }

  /**
   * All that the schema of {@link #adopt} promises. Failed inserts use up keys, so they come last.
   */
  private static void assertIntact(Twin twin, int round) throws SQLException {
    twin.assertSameTables();
    twin.script(
        """
        INSERT INTO customers (id, email) VALUES (%1$d, 'n%1$d')
        INSERT INTO orders VALUES (%1$d, %1$d, '2026-03-27', 1)
        DELETE FROM customers WHERE id = %2$d
        """
            .formatted(100 + round, round));
    twin.query(
        "SELECT c.email, sum(o.total) FROM customers c JOIN orders o ON o.customer = c.id GROUP BY c.email");
    twin.fails("INSERT INTO customers (id, email) VALUES (200, 'c19')");
    twin.fails("INSERT INTO customers (id, email) VALUES (200, '')");
    twin.fails("INSERT INTO orders VALUES (200, 99, '2026-03-27', 1)");
    twin.fails("INSERT INTO orders VALUES (58, 18, '2026-03-27', 1)");
    Connection connection = twin.sherd().connection();
    assertThat(
            Rows.of(
                    connection
                        .getMetaData()
                        .getImportedKeys(connection.getCatalog(), null, "orders"))
                .column("PKTABLE_NAME"))
        .containsExactly("customers");
    assertThat(
            Rows.of(
                    connection
                        .getMetaData()
                        .getIndexInfo(connection.getCatalog(), null, "orders", false, true))
                .column("INDEX_NAME"))
        .contains("by_day");
    twin.cluster().assertTidy("orders", "customers");
    twin.cluster().check();
  }

  @OnEachBackend
  void whatTheFirstDatabaseHasStaysAsItIs(Twin twin) throws SQLException {
    twin.before(
        "CREATE TABLE old (id int PRIMARY KEY, n int)\nINSERT INTO old VALUES (1, 10), (2, 20)\nCREATE VIEW doubled AS SELECT id, 2 * n AS n FROM old\n[postgresql mariadb] CREATE SEQUENCE counted START WITH 7");
    twin.script(
        "CREATE TABLE fresh (id int PRIMARY KEY)\nINSERT INTO fresh SELECT id FROM old\nINSERT INTO old VALUES (3, 30)");
    twin.queries(
        "SELECT * FROM doubled d LEFT JOIN fresh f ON f.id = d.id\n[postgresql] SELECT nextval('counted') AS n\n[mariadb] SELECT nextval(counted) AS n");
    assertThat(twin.cluster().shard(0).count("old")).isEqualTo(3);
  }

  @OnEachBackend
  void theChildGoesFirstAndThenItsParent(Twin twin) throws SQLException {
    adopt(twin);
    assertThat(twin.sherd().warnings("ALTER TABLE orders DISTRIBUTED BY HASH(customer)"))
        .anyMatch(text -> text.contains("global index"));
    assertThat(twin.cluster().storedRows("orders")).allMatch(rows -> rows > 0);
    assertThat(
            twin.sherd().insert("INSERT INTO orders (customer, placed) VALUES (5, '2026-03-27')"))
        .containsExactly(61L);
    twin.plain().execute("INSERT INTO orders (id, customer, placed) VALUES (61, 5, '2026-03-27')");
    assertIntact(twin, 1);
    twin.sherd().execute("ALTER TABLE customers DISTRIBUTED BY HASH(id)");
    assertIntact(twin, 2);
    assertThat(
            twin.sherd()
                .rows(
                    "EXPLAIN ROUTE SELECT * FROM customers c JOIN orders o ON o.customer = c.id WHERE c.id = 7")
                .values())
        .hasSize(1);
    assertThat(
            twin.sherd()
                .lines(
                    "SELECT kind, table_name, state, rows_done FROM information_schema.sherd_jobs"))
        .containsExactly("distribute|orders|done|60", "distribute|customers|done|20");
  }

  @OnEachBackend
  void theParentGoesFirstAndLayoutsChangeAgain(Twin twin) throws SQLException {
    adopt(twin);
    int round = 0;
    for (String change :
        List.of(
            "customers DISTRIBUTED BY BROADCAST",
            "orders DISTRIBUTED BY HASH(id)",
            "orders PARTITION BY VALUE(DATE_FORMAT(placed, '%Y%m%d'))",
            "customers DISTRIBUTED BY RANGE(id) SPLIT AT (10)",
            "orders DISTRIBUTED BY SINGLE REMOVE PARTITIONING",
            "customers DISTRIBUTED BY SINGLE")) {
      twin.sherd().execute("ALTER TABLE " + change);
      assertIntact(twin, ++round);
    }
    twin.script(
        "ALTER TABLE orders ADD COLUMN note varchar(9)\nDROP TABLE orders\nDROP TABLE customers");
    assertThat(twin.cluster().shard(1).tables())
        .noneMatch(name -> name.matches("orders.*|customers.*|sherd_index.*"));
  }

  @OnEachBackend
  void rowsWithNoKeyAndValuesOfAllKindsArriveAsTheyWere(Twin twin) throws SQLException {
    Backend backend = twin.backend();
    twin.before(
        """
        [postgresql] CREATE TYPE mood AS ENUM ('low', 'high')
        [postgresql] CREATE DOMAIN small AS int CHECK (VALUE < 100)
        CREATE TABLE log (k int, f float, b %s, m %s, s %s, twice int GENERATED ALWAYS AS (k * 2) STORED)
        INSERT INTO log (k, f, b, m, s) VALUES (1, 0.1, 'ab', 'low', 1), (1, 0.1, 'ab', 'low', 1), (NULL, 16777217, NULL, NULL, NULL), (7, 1e-30, '', 'high', 2)
        """
            .formatted(
                backend.pick("blob", "bytea", "blob"),
                backend.pick("text", "mood", "enum('low', 'high')"),
                backend.pick("int", "small", "int")));
    twin.sherd().execute("ALTER TABLE log DISTRIBUTED BY HASH(k)");
    twin.script(
        "INSERT INTO log (k, m) VALUES (2, 'high')\nCREATE TABLE hidden (n int)\nINSERT INTO hidden VALUES (1), (1), (2)");

    twin.sherd().execute("ALTER TABLE hidden DISTRIBUTED BY HASH(n)");
    twin.script("INSERT INTO hidden VALUES (3)\nUPDATE hidden SET n = 5 WHERE n = 1");
  }

  @OnEachBackend
  void whatCannotFollowIsRefusedBeforeAnythingMoves(Twin twin) throws SQLException {
    twin.before(
        """
        CREATE TABLE fired (id int PRIMARY KEY)
        CREATE TABLE seen (id int PRIMARY KEY)
        CREATE TABLE holed (id int PRIMARY KEY, day date)
        INSERT INTO holed VALUES (1, '2026-03-01'), (2, NULL)
        CREATE VIEW over_seen AS SELECT * FROM seen
        [sqlite] CREATE TRIGGER fire AFTER INSERT ON holed BEGIN DELETE FROM fired; END
        [postgresql] CREATE TRIGGER fire AFTER UPDATE ON fired REFERENCING NEW TABLE AS n FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()
        [mariadb mysql] CREATE TRIGGER fire BEFORE INSERT ON holed FOR EACH ROW DELETE FROM fired
        """);
    Cluster cluster = twin.cluster();
    cluster.refusesWith("0A000", "ALTER TABLE fired DISTRIBUTED BY HASH(id)", " fire");
    cluster.refusesWith("0A000", "ALTER TABLE over_seen DISTRIBUTED BY HASH(id)", "ordinary table");
    cluster.refusesWith("42703", "ALTER TABLE holed DISTRIBUTED BY HASH(nothing)", "nothing");
    cluster.refusesWith(
        "23502", "ALTER TABLE holed DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)", "day");
    if (!twin.backend().isMySqlFamily()) {
      twin.begin();
      twin.execute("DELETE FROM holed");
      assertRefused(
          () -> twin.sherd().execute("ALTER TABLE holed DISTRIBUTED BY HASH(id)"), "Commit first");
      twin.rollback();
    }
    assertThat(twin.sherd().lines("SELECT job_id FROM information_schema.sherd_jobs")).isEmpty();
  }

  @OnEachBackend
  void rowsBelowTheWindowAreReportedAndCanBeRevived(Twin twin) throws SQLException {
    twin.before(
        "CREATE TABLE t (id int, day date)\nINSERT INTO t"
            + Sql.values(1, 20, i -> i + ", '2026-03-1" + i % 5 + "'"));
    Client client = twin.sherd();
    assertThat(
            client.warnings(
                "ALTER TABLE t DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day) LIFECYCLE 3"))
        .anyMatch(text -> text.contains("8 rows of t in 2 partitions"));
    assertThat(client.count("t")).isEqualTo(12);
    twin.cluster().refusesWith("0A000", "ALTER TABLE t PARTITION BY VALUE(id)", "PURGE");
    client.execute("ALTER TABLE t DISTRIBUTED BY BROADCAST");
    assertThat(client.count("t")).isEqualTo(12);
    client.execute("ALTER TABLE t LIFECYCLE 5");
  }

  @OnEachBackend
  void aMoveThatFailsGivesTheTableBack(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      adopt(twin);
      driver.set(
          (call, proceed) -> {
            if (call.sql().matches("INSERT INTO \\S*customers__g3.*")) {
              throw new SQLException("The disk is full.", "53100");
            }
            return proceed.call();
          });
      assertRefused(
          () -> twin.sherd().execute("ALTER TABLE customers DISTRIBUTED BY HASH(id)"),
          "disk is full");
      assertThat(twin.cluster().shard(0).count("customers")).isEqualTo(20);
      assertThat(twin.cluster().shard(1).tables())
          .noneMatch(name -> name.matches("customers.*|sherd_index.*"));
      assertIntact(twin, 1);
      driver.clear();
      twin.sherd().execute("ALTER TABLE customers DISTRIBUTED BY HASH(id)");
      assertIntact(twin, 2);
      assertThat(twin.sherd().lines("SELECT state FROM information_schema.sherd_jobs"))
          .containsExactly("failed", "done");
    }
  }

  @OnEachBackend
  void aCopyThatDiffersIsNotUsed(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      twin.script(
          "CREATE TABLE t (id int PRIMARY KEY, k int NOT NULL)\nINSERT INTO t"
              + Sql.values(1, 20, i -> i + ", " + i));
      AtomicBoolean first = new AtomicBoolean(true);
      driver.set(
          (call, proceed) -> {
            Object result = proceed.call();
            if (call.sql().matches("INSERT INTO \\S*t__g4.*") && first.getAndSet(false)) {
              new Client(null, call.connection()).execute("UPDATE t__g4 SET k = 0");
            }
            return result;
          });
      assertRefused(
          () -> twin.sherd().execute("ALTER TABLE t DISTRIBUTED BY BROADCAST"), "other values");
      twin.script("INSERT INTO t VALUES (21, 21)");
      twin.cluster().assertTidy("t");
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void whatOnlyTheFirstShardHasIsUsedThereOrRefused(Twin twin) throws SQLException {
    twin.before(
        """
        CREATE SEQUENCE numbers
        CREATE FUNCTION next_id() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN nextval(''numbers''); END'
        CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id)
        CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10)
        CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (10) TO (20)
        CREATE TABLE t (id bigint PRIMARY KEY, ticket bigint DEFAULT next_id(), p int REFERENCES p)
        CREATE TABLE referred (id int PRIMARY KEY)
        CREATE TABLE sliced (id int REFERENCES referred) PARTITION BY RANGE (id)
        CREATE UNLOGGED TABLE fleeting (id int PRIMARY KEY)
        INSERT INTO p VALUES (1), (11)
        """);
    twin.sherd().execute("ALTER TABLE t DISTRIBUTED BY HASH(id)");
    twin.script("INSERT INTO t (id, p) VALUES (1, 1), (2, 11), (3, 1), (4, 1)");
    twin.fails("INSERT INTO t (id, p) VALUES (5, 5)");
    twin.cluster().refusesWith("0A000", "ALTER TABLE referred DISTRIBUTED BY BROADCAST", "sliced");
    twin.cluster()
        .refusesWith("0A000", "ALTER TABLE fleeting DISTRIBUTED BY BROADCAST", "unlogged");
  }

  @OnEachBackend(only = Backend.SQLITE)
  void whatWouldReachATableUnseenIsRefused(Cluster cluster) throws SQLException {
    cluster
        .with("sherd.constraints", "local")
        .shard(0)
        .script(
            """
        CREATE TABLE texts (id integer PRIMARY KEY, body text)
        CREATE VIRTUAL TABLE words USING fts5(body, content='texts', content_rowid='id')
        CREATE TABLE g (id int PRIMARY KEY)
        CREATE TABLE p (id int PRIMARY KEY, g int REFERENCES g ON DELETE CASCADE)
        CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE)
        """);
    cluster.refusesWith(
        "0A000", "ALTER TABLE texts DISTRIBUTED BY HASH(id)", "virtual table words");
    cluster.refusesWith("0A000", "ALTER TABLE t DISTRIBUTED BY HASH(id)", "parent p");
    cluster
        .sherd()
        .script("ALTER TABLE p DISTRIBUTED BY HASH(id)\nALTER TABLE t DISTRIBUTED BY HASH(id)");
  }
}
