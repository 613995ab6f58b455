package dev.sherd.schemas;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sherd.testing.Client;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The DDL of migrations and dumps. */
class MigrationsTest {
  @OnEachBackend(except = POSTGRESQL)
  void aChildComesBeforeItsParent(Twin twin) throws SQLException {
    checkKeys(twin, false);
    twin.script(
"""
[sqlite] CREATE TABLE pet (id int PRIMARY KEY, owner int REFERENCES owner ON DELETE CASCADE)
[mariadb mysql] CREATE TABLE pet (id int PRIMARY KEY, owner int, FOREIGN KEY (owner) REFERENCES owner (id) ON DELETE CASCADE)
[mariadb mysql] /*!40000 ALTER TABLE pet DISABLE KEYS */
INSERT INTO pet VALUES (1, 7), (2, 8), (3, 7), (4, NULL)
[mariadb mysql] /*!40000 ALTER TABLE pet ENABLE KEYS */
""");
    checkKeys(twin, true);
    assertThatThrownBy(() -> twin.sherd().execute("INSERT INTO pet VALUES (5, 7)"))
        .hasMessageContaining("owner");
    twin.cluster()
        .refuses(
            "CREATE TABLE owner (id int PRIMARY KEY, d date) PARTITION BY VALUE(d) LIFECYCLE 2",
            "pet");
    checkKeys(twin, false);
    twin.script(
"""
CREATE TABLE owner (id int PRIMARY KEY)
INSERT INTO owner VALUES (7), (8)
""");
    checkKeys(twin, true);
    twin.script(
"""
INSERT INTO pet VALUES (5, 8)
DELETE FROM owner WHERE id = 7
""");
    twin.fails("INSERT INTO pet VALUES (6, 7)");
  }

  @OnEachBackend(except = POSTGRESQL)
  void aParentIsRebuiltUnderItsChildren(Twin twin) throws SQLException {
    String columns =
        "(id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES p (id) ON DELETE SET NULL)";
    String child = " (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES p (id) ON DELETE CASCADE)";
    checkKeys(twin, false);
    twin.create("CREATE TABLE early" + child, "DISTRIBUTED BY SINGLE");
    twin.execute("CREATE TABLE p " + columns);
    twin.execute("CREATE TABLE beside" + child);
    twin.script(
"""
INSERT INTO p VALUES (1, NULL), (2, 1), (3, 2), (4, 3)
INSERT INTO beside VALUES (1), (2), (3)
INSERT INTO early VALUES (1), (2), (3)
""");
    twin.execute("CREATE TABLE wider " + columns);
    twin.script(
"""
INSERT INTO wider SELECT * FROM p
DROP TABLE p
ALTER TABLE wider RENAME TO p
""");
    checkKeys(twin, true);
    twin.execute("DELETE FROM p WHERE id = 2");

    checkKeys(twin, false);
    twin.execute("CREATE TABLE later" + child);
    twin.execute("DROP TABLE p");
    twin.execute("CREATE TABLE p " + columns);
    twin.execute("INSERT INTO p VALUES (1, NULL), (3, 1), (4, 3)");
    checkKeys(twin, true);
    twin.execute("INSERT INTO later VALUES (3), (4)");
    twin.execute("DELETE FROM p WHERE id = 3");
    for (String table : List.of("early", "beside", "later")) {
      twin.fails("INSERT INTO " + table + " VALUES (9)");
    }
  }

  @OnEachBackend(except = POSTGRESQL)
  void aChildThatSherdDoesNotKnowKeepsItsParentOnShardZero(Twin twin) throws SQLException {
    twin.create("CREATE TABLE p (id int PRIMARY KEY)", "DISTRIBUTED BY SINGLE");
    twin.create(
        "CREATE TABLE c (p int, FOREIGN KEY (p) REFERENCES p (id))", "DISTRIBUTED BY SINGLE");
    checkKeys(twin, false);
    twin.execute("DROP TABLE p");
    twin.cluster().refuses("CREATE TABLE p (id int PRIMARY KEY)", "SINGLE");
    twin.create("CREATE TABLE p (id int PRIMARY KEY)", "DISTRIBUTED BY SINGLE");
  }

  private static void checkKeys(Twin twin, boolean on) {
    int value = on ? 1 : 0;
    twin.script(
        "[sqlite] PRAGMA foreign_keys = "
            + value
            + "\n[mariadb mysql] SET foreign_key_checks = "
            + value);
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void tablesAreCopiedAndSwapped(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE kind (id int PRIMARY KEY)
CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, code int UNIQUE, kind int, n int DEFAULT 4, CHECK (n > 0), FOREIGN KEY (kind) REFERENCES kind (id)) AUTO_INCREMENT = 50
CREATE TABLE keyless (n int)
INSERT INTO t (code) VALUES (1), (2)
CREATE TABLE copy LIKE t
CREATE TABLE IF NOT EXISTS copy (LIKE t)
CREATE TABLE loose LIKE keyless
INSERT INTO loose VALUES (1), (1)
INSERT INTO copy (code, kind) VALUES (1, 99), (3, 98)
RENAME TABLE t TO old, copy TO t
""");
    twin.fails("INSERT INTO t (code) VALUES (3)");
    twin.fails("INSERT INTO t (id, n) VALUES (70, 0)");
    twin.fails("CREATE TABLE t LIKE old");
    twin.fails("RENAME TABLE t TO other, old TO loose");
    twin.query("SELECT * FROM t");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void oneAlterDropsAndAdds(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE e (k enum('b', 'a'), id int, PRIMARY KEY (k, id))
INSERT INTO e VALUES ('a', 1), ('b', 1), ('a', 2)
CREATE TABLE t (id int PRIMARY KEY, n int, name varchar(9), KEY ix (n)) CHARSET latin1
INSERT INTO t VALUES (1, 1, 'é'), (2, 2, 'e'), (4, 3, 'x')
ALTER TABLE t RENAME INDEX ix TO by_n
ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4
ALTER TABLE t DROP INDEX by_n, DROP COLUMN n, ADD COLUMN m int, ADD INDEX by_name (name, id)
INSERT INTO t VALUES (3, '𝄞', 1)
CREATE TABLE u (id int, name varchar(9), PRIMARY KEY (id), UNIQUE (id, name)) CHARSET latin1
""");
    twin.fails("INSERT INTO e VALUES ('a', 1)");
    twin.cluster().refuses("ALTER TABLE u CONVERT TO CHARACTER SET utf8mb4", "one by one");
  }

  @OnEachBackend(only = POSTGRESQL)
  void keysComeAfterTheRows(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE public.owner (id integer NOT NULL, email text)
CREATE SEQUENCE public.owner_id_seq AS integer START WITH 1 INCREMENT BY 1 NO MINVALUE NO MAXVALUE CACHE 1
ALTER SEQUENCE public.owner_id_seq OWNED BY public.owner.id
ALTER TABLE ONLY public.owner ALTER COLUMN id SET DEFAULT nextval('public.owner_id_seq'::regclass)
CREATE VIEW public.v AS SELECT id FROM public.owner
INSERT INTO public.owner VALUES (1, 'a'), (2, 'b'), (3, 'c')
SELECT pg_catalog.setval('public.owner_id_seq', 3, true)
ALTER TABLE ONLY public.owner ADD CONSTRAINT owner_email_key UNIQUE (email)
ALTER TABLE ONLY public.owner ADD CONSTRAINT owner_pkey PRIMARY KEY (id)
GRANT SELECT ON TABLE public.v TO PUBLIC
GRANT USAGE ON SEQUENCE public.owner_id_seq TO PUBLIC
DELETE FROM owner WHERE email = 'b'
INSERT INTO owner (email) VALUES ('b')
""");
    twin.fails("INSERT INTO owner VALUES (9, 'a')");
    twin.fails("INSERT INTO owner VALUES (1, 'z')");
    twin.query("SELECT id FROM owner WHERE email = 'c'");
  }

  @OnEachBackend(only = POSTGRESQL)
  void viewsFollowRenames(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY, n int)
INSERT INTO t VALUES (1, 10), (2, 20), (3, 10)
CREATE VIEW every AS SELECT * FROM t
CREATE VIEW whole AS TABLE t
CREATE VIEW grouped AS SELECT public.t.n::text, count(*) FROM t WHERE id IN (SELECT id FROM t x WHERE x.n > 0) GROUP BY t.n ORDER BY n
CREATE VIEW outermost AS SELECT n + 1 AS next FROM every
ALTER TABLE t RENAME COLUMN n TO amount
ALTER TABLE t ADD COLUMN n int DEFAULT -1
ALTER TABLE t RENAME TO item
CREATE TABLE t (id int PRIMARY KEY, n int)
UPDATE every SET n = n + 1 WHERE id = 2
CREATE VIEW paired AS SELECT id FROM t JOIN item USING (id)
""");
    twin.queries(
"""
TABLE every
TABLE whole
TABLE grouped
TABLE outermost
""");
    twin.cluster().refuses("ALTER TABLE t RENAME COLUMN id TO k", "paired");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aSchemaGoesWithAllInIt(Twin twin) throws SQLException {
    twin.execute("SET search_path = public, wing");
    for (int round = 0; round < 2; round++) {
      twin.execute("CREATE SCHEMA wing");
      twin.create(
          "CREATE TABLE wing.t (id int PRIMARY KEY, d date NOT NULL)", "PARTITION BY VALUE(d)");
      twin.script(
"""
CREATE SEQUENCE wing.s
ALTER TABLE wing.s OWNER TO CURRENT_USER
CREATE VIEW seen AS SELECT * FROM wing.t
CREATE TABLE child (id int PRIMARY KEY, t int REFERENCES wing.t (id))
INSERT INTO wing.t VALUES (nextval('wing.s'), '2026-01-01'), (nextval('wing.s'), '2026-01-02')
""");
      twin.query("TABLE seen");
      twin.execute("DROP SCHEMA wing CASCADE");
      twin.fails("TABLE seen");
      twin.execute("INSERT INTO child VALUES (1, 99)");
      twin.execute("DROP TABLE child");
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void guardsReachEveryShard(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id int PRIMARY KEY)");
    twin.execute("INSERT INTO t VALUES (1), (2), (3), (4), (5)");
    for (int round = 0; round < 2; round++) {
      twin.script(
"""
DO $$ BEGIN CREATE TYPE mood AS ENUM ('low', 'high'); EXCEPTION WHEN duplicate_object THEN RAISE NOTICE '%, skipping', SQLERRM USING ERRCODE = SQLSTATE; END $$
DO $x$ BEGIN IF NOT EXISTS (SELECT 1 FROM information_schema.columns WHERE table_name = 't' AND column_name = 'm') THEN ALTER TABLE t ADD COLUMN m mood; UPDATE t SET m = 'low'; ELSIF (SELECT count(*) FROM t) = 5 THEN UPDATE t SET m = 'high' WHERE id > 3; ELSE NULL; END IF; END; $x$ LANGUAGE plpgsql
DO 'BEGIN BEGIN EXECUTE ''ALTER TABLE t ADD n int''; EXCEPTION WHEN duplicate_column THEN UPDATE t SET n = 1; END; UPDATE t SET n = n + 1; END'
DO $$ BEGIN CREATE TABLE log (id int PRIMARY KEY, t int, state text); ALTER TABLE log ADD CONSTRAINT to_t FOREIGN KEY (t) REFERENCES t; EXCEPTION WHEN duplicate_table THEN INSERT INTO log VALUES (1, 1, SQLSTATE); END $$
DO $$ BEGIN ALTER TABLE log ADD CONSTRAINT to_t FOREIGN KEY (t) REFERENCES t; EXCEPTION WHEN duplicate_object THEN NULL; END $$
DO $$ BEGIN IF NOT EXISTS (SELECT 1 FROM pg_constraint WHERE conname = 'once') THEN ALTER TABLE log ADD CONSTRAINT once UNIQUE (state); END IF; END $$
DO $$ BEGIN CREATE SEQUENCE s; EXCEPTION WHEN duplicate_table THEN NULL; END $$
DO $$ BEGIN DELETE FROM t WHERE id = 5; INSERT INTO t VALUES (1); EXCEPTION WHEN unique_violation OR check_violation THEN NULL; END $$
""");
      twin.begin();
    }
    twin.commit();
    twin.fails("DO $$ BEGIN DELETE FROM t WHERE id > 1; RAISE EXCEPTION 'not in t: %', 1; END $$");
    twin.fails(
        "DO $$ BEGIN DROP TABLE log; INSERT INTO t VALUES (1); EXCEPTION WHEN OTHERS THEN RAISE; END $$");
    twin.fails("INSERT INTO log VALUES (2, 1, '42P07')");
    twin.cluster()
        .refuses(
            "DO $$ BEGIN PERFORM ctid FROM t; EXCEPTION WHEN OTHERS THEN NULL; END $$", "ctid");
    assertThat(twin.cluster().storedRows("t").stream().filter(rows -> rows > 0))
        .hasSizeGreaterThan(1);
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aDumpSetsItsModesAndLocksItsTables(Twin twin) throws Exception {
    for (String sql :
        Sql.lines(
            twin.backend(),
"""
/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */
/*!40101 SET NAMES utf8 */
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */
/*!40101 SET character_set_client = utf8mb3 */
CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int)
/*!40101 SET character_set_client = @OLD_CHARACTER_SET_CLIENT */
LOCK TABLES `t` WRITE
/*!40000 ALTER TABLE `t` DISABLE KEYS */
INSERT INTO t VALUES (0, 1), (5, 2)
""")) {
      twin.execute(sql);
    }
    Client other = twin.cluster().connectAsAnotherJvm();
    other.execute("SET lock_wait_timeout = 1");
    assertThat(assertRefused(() -> other.count("t")).getErrorCode()).isEqualTo(1205);
    twin.execute("LOCK TABLES t READ");
    assertThat(other.count("t")).isEqualTo(2);
    other.execute("SET lock_wait_timeout = 60");
    FutureTask<Integer> write =
        new FutureTask<>(() -> other.execute("UPDATE t SET n = n + 1 WHERE id = 5"));
    new Thread(write).start();
    assertThrows(TimeoutException.class, () -> write.get(200, TimeUnit.MILLISECONDS));
    twin.execute("UNLOCK TABLES");
    assertThat(write.get()).isEqualTo(twin.plain().execute("UPDATE t SET n = n + 1 WHERE id = 5"));

    other.execute("LOCK TABLES t WRITE");
    other.close();
    twin.script(
        "/*!40101 SET SQL_MODE=@OLD_SQL_MODE */\nSET sql_mode = 'TRADITIONAL'\nINSERT INTO t VALUES (9, 3)");
    assertThat(twin.sherd().insert("INSERT INTO t VALUES (0, 4)").get(0)).isGreaterThan(9);
    twin.sherd().execute("DELETE FROM t WHERE n = 4");
    twin.cluster().refusesWith("0A000", "SET sql_mode = 'ANSI'");
    twin.query("SELECT \"text\" AS v");

    twin.execute("SET sql_select_limit = 2");
    twin.orderedQueries(
        "SELECT id FROM t ORDER BY id DESC FOR UPDATE\nSELECT id FROM t ORDER BY id LIMIT 3\nSELECT sum(n) FROM t\nSELECT @@sql_select_limit + 0e0 AS n");
    twin.script("SET sql_select_limit = DEFAULT");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aMaterializedViewIsRefreshedFromEveryShard(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE sales (id int PRIMARY KEY, city varchar(9), amount numeric(6, 2))
INSERT INTO sales VALUES (1, 'Oslo', 1), (2, 'Oslo', 2), (3, 'Lima', 4), (4, NULL, 8)
CREATE MATERIALIZED VIEW totals (place) AS SELECT city, sum(amount) FROM sales GROUP BY city
CREATE MATERIALIZED VIEW later AS SELECT * FROM sales WITH NO DATA
CREATE UNIQUE INDEX ON totals (place)
CREATE FUNCTION renew() RETURNS void LANGUAGE plpgsql AS $$ BEGIN REFRESH MATERIALIZED VIEW later; END $$
DELETE FROM sales WHERE id = 1
""");
    twin.fails("SELECT * FROM later");
    twin.fails("DROP TABLE sales");
    twin.queries("SELECT * FROM totals\nSELECT renew()\nSELECT * FROM later JOIN sales USING (id)");
    twin.script(
        "ALTER TABLE sales RENAME amount TO price\nREFRESH MATERIALIZED VIEW CONCURRENTLY totals");
    twin.query("SELECT * FROM totals");
    twin.script("DROP MATERIALIZED VIEW totals\nDROP TABLE sales CASCADE");
    assertThat(twin.cluster().shard(0).tables()).noneMatch(name -> name.contains("__g"));
  }

  @OnEachBackend(only = POSTGRESQL)
  void aTableIsMadeLikeAnother(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE t (id int GENERATED BY DEFAULT AS IDENTITY (CACHE 1) PRIMARY KEY, n serial, u text UNIQUE DEFAULT 'x' CHECK (u <> ''))
INSERT INTO t (u) VALUES ('a'), ('b')
CREATE TABLE whole (more int, LIKE t INCLUDING ALL)
CREATE TABLE bare (LIKE t)
CREATE TEMP TABLE staged (LIKE t)
INSERT INTO whole (u) VALUES ('a'), ('b'), (DEFAULT)
INSERT INTO bare SELECT * FROM t UNION ALL SELECT * FROM t
""");
    twin.fails("INSERT INTO whole (u) VALUES ('a')");
    twin.query("SELECT * FROM staged");
    assertThat(twin.sherd().ddl("whole")).contains("HASH");
  }

  @OnEachBackend(except = SQLITE)
  void aChainedTransactionKeepsItsOptions(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id int PRIMARY KEY)");
    for (String sql :
        List.of(
            "START TRANSACTION",
            "INSERT INTO t VALUES (1), (2)",
            "COMMIT AND CHAIN",
            "INSERT INTO t VALUES (3), (4)",
            "ROLLBACK",
            "START TRANSACTION READ ONLY",
            "ROLLBACK AND CHAIN")) {
      twin.execute(sql);
    }
    assertRefused(() -> twin.sherd().execute("INSERT INTO t VALUES (5)"), "read");
    twin.execute("ROLLBACK");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aDumpAttachesPartitionsWithForeignKeys(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE customers (id int PRIMARY KEY)
CREATE TABLE pay (id int, day int, customer int) PARTITION BY RANGE (day)
CREATE TABLE pay_1 (id int NOT NULL, day int NOT NULL, customer int)
CREATE TABLE pay_2 (id int NOT NULL, day int NOT NULL, customer int)
CREATE TABLE pay_3 (id int NOT NULL, day int NOT NULL, customer int)
ALTER TABLE ONLY pay ATTACH PARTITION pay_1 FOR VALUES FROM (0) TO (10)
ALTER TABLE ONLY pay ATTACH PARTITION pay_2 FOR VALUES FROM (10) TO (20)
ALTER TABLE pay ADD PRIMARY KEY (day, id)
INSERT INTO customers VALUES (1), (2), (3)
ALTER TABLE ONLY pay_1 ADD FOREIGN KEY (customer) REFERENCES customers
INSERT INTO pay VALUES (1, 1, 1), (2, 2, 2), (3, 11, 99)
INSERT INTO pay_3 VALUES (4, 21, 1)
""");
    twin.fails("INSERT INTO pay VALUES (5, 5, 99)");
    twin.fails("UPDATE pay SET day = 3 WHERE id = 3");
    twin.fails("DELETE FROM customers WHERE id = 2");
    twin.script(
        "UPDATE pay SET customer = 3 WHERE id = 2\nDELETE FROM pay WHERE id = 1\nDELETE FROM customers WHERE id < 3");
    twin.cluster()
        .refusesWith("0A000", "ALTER TABLE pay ATTACH PARTITION pay_3 DEFAULT", "has rows");
    twin.script("DROP TABLE pay_1\nINSERT INTO pay VALUES (6, 12, 98)");
  }

  @OnEachBackend(only = POSTGRESQL)
  void onlyLeavesOutATablesHeirs(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE base (id serial, n int)
CREATE TABLE heir (extra serial) INHERITS (base)
INSERT INTO base (id, n) VALUES (1, 1), (2, 2)
INSERT INTO heir (id, n, extra) VALUES (1, 3, 1), (2, 4, 2)
CREATE VIEW own AS SELECT * FROM ONLY base
UPDATE own SET n = n + 10 WHERE id = 1
ALTER TABLE ONLY base ALTER n SET DEFAULT 7
INSERT INTO heir (id, extra) VALUES (3, 3)
""");
    twin.query("SELECT * FROM own");
    twin.execute("TRUNCATE ONLY base");
    twin.query("SELECT * FROM base");
    twin.execute("DROP TABLE base CASCADE");
    twin.script("CREATE TABLE heir (id int PRIMARY KEY)\nINSERT INTO heir VALUES (1)");
    twin.cluster().refusesWith("0A000", "CREATE TABLE late () INHERITS (heir)", "has rows");
  }

  @OnEachBackend
  void aViewMayBeFinishedBeforeOneThatItReads(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY)
INSERT INTO t VALUES (1), (2), (3), (4)
CREATE VIEW low AS SELECT 1 AS id
CREATE VIEW middle AS SELECT id FROM low WHERE id > 1
CREATE VIEW high AS SELECT count(*) AS n FROM middle
[sqlite mariadb mysql] DROP VIEW low
[sqlite mariadb mysql] CREATE VIEW low AS SELECT id FROM t
[postgresql] CREATE OR REPLACE VIEW low AS SELECT id FROM t
""");
    twin.query("SELECT * FROM high");
  }

  @OnEachBackend(only = SQLITE)
  void sqliteSequenceMovesSherdsCounters(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, n int)");
    for (Client client : List.of(twin.sherd(), twin.plain())) {
      client.script(
          """
          BEGIN TRANSACTION
          INSERT INTO t VALUES(2,0)
          DELETE FROM sqlite_sequence
          INSERT INTO sqlite_sequence VALUES('t',40)
          COMMIT
          INSERT INTO t (n) VALUES (1), (2)
          """);
    }
    twin.query("SELECT * FROM t");
    for (Client client : List.of(twin.sherd(), twin.plain())) {
      client.script(
          """
          DELETE FROM t WHERE n > 0
          DELETE FROM sqlite_sequence WHERE name = 't'
          INSERT INTO t (n) VALUES (3)
          """);
    }
    twin.query("SELECT * FROM t");
  }
}
