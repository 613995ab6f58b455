package dev.sherd.schemas;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.FutureTask;

/** Triggers of distributed tables. */
class TriggersTest {
  private static final String ITEMS =
      "CREATE TABLE items (id int PRIMARY KEY, code varchar(20) UNIQUE, qty int DEFAULT 3, note varchar(60), day date DEFAULT '2026-03-27')";
  private static final String AUDIT =
      "CREATE TABLE audit (what varchar(20), id int, detail varchar(200))";

  private static final String AUDITING =
"""
[postgresql] CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF TG_OP = 'DELETE' THEN INSERT INTO audit VALUES (TG_OP, OLD.id, TG_TABLE_NAME); RETURN OLD; END IF; INSERT INTO audit VALUES (TG_OP, NEW.id, concat(to_jsonb(OLD) ->> 'qty', '>', to_jsonb(NEW) - 'day')); RETURN NEW; END $$
[postgresql] CREATE TRIGGER log AFTER INSERT OR UPDATE OR DELETE ON items FOR EACH ROW EXECUTE FUNCTION log()
[sqlite mariadb mysql] CREATE TRIGGER log_i AFTER INSERT ON items FOR EACH ROW BEGIN INSERT INTO audit VALUES ('it''s new', NEW.id, NEW.qty); END
[sqlite mariadb mysql] CREATE TRIGGER log_u AFTER UPDATE ON items FOR EACH ROW BEGIN INSERT INTO audit VALUES ('UPDATE', NEW.id, OLD.qty * 100 + NEW.qty); END
[sqlite mariadb mysql] CREATE TRIGGER log_d AFTER DELETE ON items FOR EACH ROW BEGIN INSERT INTO audit VALUES ('DELETE', OLD.id, OLD.code); END
""";

  @OnEachBackend
  void everyKindOfWriteIsAuditedOnce(Twin twin) throws SQLException {
    twin.create(ITEMS, "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    twin.execute(AUDIT);
    twin.script(AUDITING);
    twin.script(
"""
INSERT INTO items (id, code) VALUES (1, 'a'), (2, 'b'), (3, 'c')
INSERT INTO items (id, code, qty, day) SELECT id + 3, NULL, '7', '2026-03-28' FROM items
UPDATE items SET qty = qty + id
UPDATE items SET id = id + 100, day = '2026-03-26' WHERE id < 3
[postgresql mariadb mysql] UPDATE items SET qty = DEFAULT WHERE id = 4
[postgresql sqlite] INSERT INTO items (id, code, qty) VALUES (3, 'x', 9), (7, 'y', 9) ON CONFLICT (id) DO UPDATE SET qty = items.qty + excluded.qty
[postgresql sqlite] INSERT INTO items (id, code) VALUES (3, 'x') ON CONFLICT (id) DO UPDATE SET qty = 0 WHERE items.qty < 0
[postgresql sqlite] INSERT INTO items (id, code) VALUES (8, 'c'), (9, 'z') ON CONFLICT DO NOTHING
[mariadb mysql] INSERT INTO items (id, code, qty) VALUES (3, 'x', 9), (7, 'y', 9) ON DUPLICATE KEY UPDATE qty = qty + VALUES(qty)
[mariadb mysql] INSERT INTO items (id, code) VALUES (3, 'x') ON DUPLICATE KEY UPDATE qty = qty
[mariadb mysql] INSERT IGNORE INTO items (id, code) VALUES (8, 'c'), (9, 'z')
[sqlite mariadb mysql] REPLACE INTO items (id, code) VALUES (9, 'w')
[postgresql] MERGE INTO items USING (VALUES (9), (10)) AS s (n) ON id = n WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (n)
DELETE FROM items WHERE id > 100
""");
    twin.batch(
        "INSERT INTO items (id, qty) VALUES (?, ?)", List.of(List.of(20, 1), List.of(21, 2)));
    twin.fails("INSERT INTO items (id, code) VALUES (30, 'n'), (31, 'c')");
    twin.begin();
    twin.execute("DELETE FROM items");
    twin.rollback();
    twin.assertSameTables();

    Client stale = twin.cluster().connectAsAnotherJvm();
    stale.execute("UPDATE items SET qty = 0 WHERE id = -1");
    twin.script(
        "[postgresql] DROP TRIGGER log ON items\n[sqlite mariadb mysql] DROP TRIGGER log_u");
    stale.execute("UPDATE items SET qty = 0");
    twin.plain().execute("UPDATE items SET qty = 0");
  }

  @OnEachBackend(except = SQLITE)
  void aTriggerChangesTheRowAndItsPlace(Twin twin) throws SQLException {
    twin.create(ITEMS, "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    twin.create(
        "CREATE TABLE names (qty int PRIMARY KEY, name varchar(20), seen int)",
        "DISTRIBUTED BY BROADCAST");
    twin.script(
"""
INSERT INTO names VALUES (1, 'one', 0), (3, 'three', 0)
[postgresql] CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE found_name names.name%TYPE; BEGIN IF NEW.qty < 0 THEN RAISE EXCEPTION 'bad % in %', NEW.qty, TG_TABLE_NAME USING ERRCODE = '23514'; ELSIF NEW.qty = 0 THEN RETURN NULL; END IF; SELECT name INTO found_name FROM names WHERE qty = NEW.qty; NEW.note := coalesce(found_name, TG_ARGV[0]); NEW.code = upper(NEW.code); NEW.id := NEW.id + 1000; NEW.day := coalesce(NEW.day, '2026-03-20'); RETURN NEW; END $$
[postgresql] CREATE TRIGGER fill BEFORE INSERT OR UPDATE OF qty ON items FOR EACH ROW EXECUTE FUNCTION fill('none')
[mariadb mysql] CREATE TRIGGER fill_i BEFORE INSERT ON items FOR EACH ROW BEGIN DECLARE v varchar(20) DEFAULT 'none'; IF NEW.qty < 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'bad'; END IF; SELECT name INTO v FROM names WHERE qty = NEW.qty; SET NEW.note = v, NEW.code = upper(NEW.code), NEW.id = NEW.id + 1000, NEW.day = coalesce(NEW.day, '2026-03-20'); END
[mariadb mysql] CREATE TRIGGER fill_u BEFORE UPDATE ON items FOR EACH ROW SET NEW.id = NEW.id + 1000, NEW.code = concat(OLD.code, '+')
INSERT INTO items (id, code) VALUES (1, 'a'), (2, 'b')
INSERT INTO items (id, code, qty, day) VALUES (3, 'c', 1, NULL), (4, 'd', 2.4, NULL), (5, 'e', 0, NULL)
UPDATE items SET qty = 1, code = concat(code, 'x') WHERE id < 1003
UPDATE items SET note = 'kept' WHERE id = 1003
[postgresql] INSERT INTO items (id, code, qty) VALUES (3, 'f', 3) ON CONFLICT (id) DO UPDATE SET qty = excluded.qty
[postgresql] CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.seen := OLD.seen + 1; INSERT INTO items (id) VALUES (50 + NEW.qty); RETURN NEW; END $$
[postgresql] CREATE TRIGGER see BEFORE UPDATE ON names FOR EACH ROW WHEN (OLD.* IS DISTINCT FROM NEW.*) EXECUTE FUNCTION see()
[mariadb mysql] CREATE TRIGGER see BEFORE UPDATE ON names FOR EACH ROW SET NEW.seen = OLD.seen + 1
UPDATE names SET name = 'one'
""");
    twin.query("SELECT id FROM items WHERE code = 'D'");
    twin.fails("INSERT INTO items (id, code) VALUES (6, 'd')");
    assertThat(twin.fails("INSERT INTO items (id, qty) VALUES (7, 1), (8, -1)").getMessage())
        .contains("bad");
    if (twin.backend().isPostgres()) {
      twin.query("INSERT INTO items (id, qty) VALUES (9, 0) RETURNING *");
      twin.query("UPDATE items SET qty = 3 WHERE code = 'D' RETURNING *");
    }
  }

  @OnEachBackend
  void childrenKeepTheirParentsTotal(Twin twin) throws SQLException {
    twin.script(
"""
[sqlite] PRAGMA foreign_keys = ON
CREATE TABLE orders (id int PRIMARY KEY, total decimal(8, 2))
CREATE TABLE notes (id int PRIMARY KEY, ord int, FOREIGN KEY (ord) REFERENCES orders (id) ON DELETE SET NULL)
""");
    twin.execute(AUDIT);
    twin.create(
        "CREATE TABLE items (id int, n int, price decimal(8, 2), PRIMARY KEY (id, n), FOREIGN KEY (id) REFERENCES orders (id) ON DELETE CASCADE)",
        "DISTRIBUTED BY HASH(id)");
    String total =
        "UPDATE orders SET total = (SELECT sum(price) FROM items WHERE items.id = NEW.id) WHERE id = NEW.id;";
    String gone = "INSERT INTO audit SELECT 'gone', OLD.n, count(*) FROM orders WHERE id = OLD.id;";
    trigger(twin, "total", "AFTER INSERT ON items", total);
    trigger(twin, "gone", "AFTER DELETE ON items", gone);
    trigger(
        twin,
        "freed",
        "AFTER UPDATE ON notes",
        "INSERT INTO audit VALUES ('freed', OLD.ord, NEW.ord);");
    twin.script(
"""
INSERT INTO orders VALUES (1, 0), (2, 0), (3, 0)
INSERT INTO notes VALUES (7, 2), (8, 3)
INSERT INTO items VALUES (1, 1, 1.25), (2, 2, 2.5), (1, 3, 4), (2, 4, 1)
DELETE FROM items WHERE n = 1
DELETE FROM orders WHERE id = 2
""");
  }

  private static void trigger(Twin twin, String name, String when, String body)
      throws SQLException {
    if (twin.backend().isPostgres()) {
      twin.execute(
          "CREATE FUNCTION %s() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s RETURN NULL; END $$"
              .formatted(name, body));
    }
    twin.execute(
        "CREATE TRIGGER %s %s FOR EACH ROW %s"
            .formatted(
                name,
                when,
                twin.backend().isPostgres()
                    ? "EXECUTE FUNCTION " + name + "()"
                    : "BEGIN " + body + " END"));
  }

  @OnEachBackend
  void aTableKeepsItsCodeThroughMoves(Twin twin) throws SQLException {
    twin.cluster().withShards(2).withSpares(1);
    twin.before(
        ITEMS
            + "\n"
            + AUDIT
            + "\n"
            + AUDITING
            +
"""
CREATE VIEW stock AS SELECT id, code, sum(qty) AS qty FROM items GROUP BY id, code
CREATE VIEW most AS SELECT max(qty) AS qty, count(*) AS kinds FROM stock
[postgresql] CREATE VIEW grouped AS SELECT id, code FROM items GROUP BY id
[postgresql] CREATE FUNCTION kinds() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM items'
[mariadb mysql] CREATE FUNCTION kinds() RETURNS bigint READS SQL DATA RETURN (SELECT count(*) FROM items)
INSERT INTO items (id, qty)"""
            + Sql.values(1, 20, id -> id + ", " + id % 7));
    twin.cluster().refuses("ALTER TABLE audit DISTRIBUTED BY HASH(id)", "log");
    int id = 100;
    for (String move :
        List.of(
            "ALTER TABLE items DISTRIBUTED BY HASH(id)",
            "ALTER TABLE audit DISTRIBUTED BY HASH(id)",
            twin.cluster().adding(2),
            "ALTER CLUSTER REBALANCE",
            "ALTER TABLE items PARTITION BY VALUE(day)")) {
      twin.sherd().execute(move);
      twin.script(
          "INSERT INTO items (id) VALUES (%d)\nUPDATE items SET qty = qty + 1 WHERE id < 5"
              .formatted(id++));
      twin.queries(
          "SELECT * FROM most\n[postgresql] SELECT * FROM grouped\n[postgresql mariadb mysql] SELECT kinds()");
    }
    twin.cluster().assertTidy("items", "audit");
  }

  @OnEachBackend
  void racingWritersLoseNoTriggersWork(Cluster cluster) throws Exception {
    boolean postgres = cluster.backend().isPostgres();
    String count = "UPDATE counts SET n = n + NEW.qty - OLD.qty WHERE id = NEW.id % 2;";
    cluster
        .sherd()
        .script(
            ITEMS
                + "\n"
                +
"""
CREATE TABLE counts (id int PRIMARY KEY, n int)
INSERT INTO counts VALUES (0, 0), (1, 0)
INSERT INTO items (id, qty) VALUES (1, 0), (2, 0), (3, 0)
"""
                + (postgres
                    ? "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
                        + count
                        + " RETURN NULL; END $$\n"
                    : "")
                + "CREATE TRIGGER t AFTER UPDATE ON items FOR EACH ROW "
                + (postgres ? "EXECUTE FUNCTION f()" : "BEGIN " + count + " END"));
    Client other = cluster.connectAsAnotherJvm();
    FutureTask<Boolean> second = new FutureTask<>(() -> increment(other));
    new Thread(second).start();
    increment(cluster.sherd());
    second.get();
    assertThat(cluster.sherd().numbers("SELECT n FROM counts ORDER BY id"))
        .containsExactly(20L, 40L);
  }

  private static boolean increment(Client client) throws SQLException {
    for (int i = 0; i < 30; i++) {
      client.execute("UPDATE items SET qty = qty + 1 WHERE id = ?", i % 3 + 1);
    }
    return true;
  }

  @OnEachBackend(only = POSTGRESQL)
  void postgresKindsOfTriggers(Twin twin) throws SQLException {
    twin.execute(AUDIT);
    twin.script(
"""
CREATE TABLE docs (id int PRIMARY KEY, title text, body text, words tsvector, edits timestamp DEFAULT '2000-01-01', size int GENERATED ALWAYS AS (length(body)) STORED)
CREATE TRIGGER words BEFORE INSERT OR UPDATE ON docs FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger('words', 'pg_catalog.english', 'title', 'body')
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.edits = date_trunc('year', now()); RETURN NEW; END $$
CREATE TRIGGER stamp BEFORE UPDATE ON docs FOR EACH ROW EXECUTE FUNCTION stamp()
CREATE FUNCTION once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('INSERT INTO audit SELECT $1, count(*), %L FROM %s', TG_LEVEL, TG_RELID::regclass) USING TG_WHEN || ' ' || TG_OP; RETURN NULL; END $$
CREATE TRIGGER early BEFORE INSERT OR UPDATE OR TRUNCATE ON docs EXECUTE FUNCTION once()
CREATE TRIGGER late AFTER UPDATE OR DELETE ON docs EXECUTE FUNCTION once()
INSERT INTO docs (id, title, body) VALUES (1, 'Cats of the', 'running "dogs"'), (2, NULL, 'Birds'), (3, 'a', NULL)
UPDATE docs SET edits = NULL WHERE id < 3
UPDATE docs SET title = 'Mice' WHERE id > 1
DELETE FROM docs WHERE false
""");
    assertThat(twin.sherd().lines("EXPLAIN DISTRIBUTED UPDATE docs SET edits = NULL"))
        .noneMatch(line -> line.toLowerCase(Locale.ROOT).contains("row by row"));
    twin.script(
"""
CREATE FUNCTION sizes() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit SELECT 'sizes', n.id, concat(o.size, '>', n.size, n.body) FROM fresh n JOIN stale o USING (id); RETURN NULL; END $$
CREATE TRIGGER sizes AFTER UPDATE ON docs REFERENCING OLD TABLE AS stale NEW TABLE AS fresh EXECUTE FUNCTION sizes()
UPDATE docs SET body = body || ' \\ {x}'
ALTER TABLE docs DISABLE TRIGGER USER
UPDATE docs SET title = 'unseen'
ALTER TABLE docs ENABLE TRIGGER late
CREATE OR REPLACE FUNCTION once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES (TG_NAME, pg_trigger_depth()); RETURN NULL; END $$
DELETE FROM docs WHERE id = 3
ALTER TABLE docs ENABLE TRIGGER early
TRUNCATE docs
DROP FUNCTION once CASCADE
CREATE FUNCTION few() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF count(*) > 2 FROM docs THEN RAISE check_violation; END IF; RETURN NULL; END $$
CREATE CONSTRAINT TRIGGER few AFTER INSERT ON docs INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION few()
""");
    twin.fails("INSERT INTO docs (id) VALUES (1), (2), (3)");
    twin.begin();
    twin.execute("INSERT INTO docs (id) VALUES (1), (2), (3)");
    twin.execute("DELETE FROM docs WHERE id = 2");
    twin.commit();
    twin.cluster()
        .refusesWith(
            "0A000",
            "CREATE OR REPLACE FUNCTION few() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE c refcursor; BEGIN RETURN NULL; END $$",
            "docs",
            "few");
    twin.create("CREATE TABLE plain (id int)", "DISTRIBUTED BY SINGLE");
    twin.cluster()
        .refusesWith(
            "0A000",
            "CREATE TRIGGER t AFTER INSERT ON plain EXECUTE FUNCTION few()",
            "Distribute plain");
  }

  @OnEachBackend(only = SQLITE)
  void sqliteTriggersRaiseAndWriteTheirOwnTable(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE docs (id INTEGER PRIMARY KEY, size int, edits int DEFAULT 0, tag text COLLATE NOCASE)
CREATE TABLE seen (id int PRIMARY KEY, what)
CREATE TRIGGER guard BEFORE INSERT ON docs BEGIN SELECT CASE WHEN NEW.size < 0 THEN RAISE(ABORT, 'too small') WHEN NEW.tag = 'skip' THEN RAISE(IGNORE) END; INSERT OR REPLACE INTO seen VALUES (NEW.id, typeof(NEW.size)); END
CREATE TRIGGER key AFTER INSERT ON docs WHEN NEW.size > 5 BEGIN INSERT INTO seen VALUES (NEW.rowid + 100, last_insert_rowid()); END
CREATE TRIGGER count AFTER UPDATE ON docs BEGIN UPDATE docs SET edits = edits + 1 WHERE id = NEW.id; END
CREATE TRIGGER keep BEFORE DELETE ON docs BEGIN SELECT RAISE(FAIL, "kept") WHERE OLD.size = 6; DELETE FROM docs WHERE id = OLD.id + 1 AND size = 0; END
INSERT INTO docs (size, tag) VALUES ('6', 'a'), (7, 'b')
INSERT INTO docs VALUES (3, 0, 0, 'c'), (4, 1, 0, 'SKIP')
INSERT OR REPLACE INTO docs VALUES (2, 8, 0, 'b')
UPDATE docs SET tag = tag || 'x'
UPDATE docs SET id = 9 WHERE id = 1
""");
    assertThat(twin.fails("INSERT INTO docs (size) VALUES (1), (-1)").getMessage())
        .contains("too small");
    twin.fails("DELETE FROM docs WHERE id = 9");
    twin.execute("DELETE FROM docs WHERE id = 2");
    twin.script(
"""
ALTER TABLE docs RENAME COLUMN edits TO changes
UPDATE docs SET tag = NULL
DROP TRIGGER count
CREATE TRIGGER count AFTER UPDATE ON docs WHEN NEW.changes < 7 BEGIN UPDATE docs SET changes = changes + 1 WHERE id = NEW.id; END
PRAGMA recursive_triggers = ON
UPDATE docs SET tag = 'again'
""");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void theLastKeyIsTheStatementsOwn(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE docs (id int AUTO_INCREMENT PRIMARY KEY, was int, tag varchar(9) COLLATE utf8mb4_bin)
CREATE TABLE seen (id int AUTO_INCREMENT PRIMARY KEY, doc int, who varchar(9)) AUTO_INCREMENT = 500
CREATE TRIGGER a BEFORE INSERT ON docs FOR EACH ROW SET NEW.was = NEW.id + (NEW.tag = 'A')
CREATE TRIGGER b BEFORE INSERT ON docs FOR EACH ROW PRECEDES a SET NEW.was = 7, @calls = @calls + 1
CREATE TRIGGER c AFTER INSERT ON docs FOR EACH ROW INSERT INTO seen (doc, who) VALUES (NEW.id, @who)
CREATE TRIGGER d AFTER DELETE ON docs FOR EACH ROW DELETE FROM docs
SET @who = 'me', @calls = 0
INSERT INTO docs (tag) VALUES ('a'), ('A')
""");
    twin.query("SELECT LAST_INSERT_ID() + @calls + 0e0 AS n");
    twin.fails("DELETE FROM docs WHERE id = 1");
    twin.fails("ALTER TABLE docs ADD COLUMN tag int");
    twin.script("ALTER TABLE docs ADD COLUMN more int\nINSERT INTO docs (id) VALUES (9)");
  }

  @OnEachBackend(except = SQLITE)
  void aTableWithTheBackendsOwnPartitionsIsAdopted(Twin twin) throws SQLException {
    twin.before(
"""
[postgresql] CREATE TABLE pay (id int, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day)
[postgresql] CREATE TABLE pay_1 PARTITION OF pay FOR VALUES FROM (MINVALUE) TO ('2026-02-01')
[postgresql] CREATE TABLE pay_2 PARTITION OF pay DEFAULT
[mariadb mysql] CREATE TABLE pay (id int, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE COLUMNS (day) (PARTITION p1 VALUES LESS THAN ('2026-02-01'), PARTITION p2 VALUES LESS THAN (MAXVALUE))
INSERT INTO pay"""
            + Sql.values(1, 12, id -> id + ", '2026-0" + (id % 3 + 1) + "-05'"));
    twin.sherd()
        .execute(
            "ALTER TABLE pay DISTRIBUTED BY HASH(id) PARTITION BY VALUE(DATE_FORMAT(day, '%Y%m'))");
    twin.execute("UPDATE pay SET day = '2026-01-09' WHERE id > 9");
    twin.query("SELECT * FROM pay");
    assertThat(twin.sherd().tables()).containsExactly("pay");
    twin.execute("DROP TABLE pay");
  }

  @OnEachBackend(only = POSTGRESQL)
  void afterTriggersFireBetweenTheStepsOfACascade(Twin twin) throws SQLException {
    twin.execute(AUDIT);
    twin.script(
"""
CREATE TABLE tree (id int PRIMARY KEY, parent int REFERENCES tree ON DELETE CASCADE)
CREATE FUNCTION counted() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit SELECT (SELECT count(*) FROM audit), OLD.id, count(*) FROM tree; RETURN NULL; END $$
CREATE TRIGGER counted AFTER DELETE ON tree FOR EACH ROW EXECUTE FUNCTION counted()
INSERT INTO tree VALUES (1, NULL), (2, 1), (3, 2), (4, 3), (5, NULL)
DELETE FROM tree WHERE id = 1
CREATE TABLE forests (id int PRIMARY KEY)
CREATE TABLE stands (forest int REFERENCES forests ON DELETE CASCADE, id int, PRIMARY KEY (forest, id))
CREATE TABLE trunks (forest int, stand int, FOREIGN KEY (forest, stand) REFERENCES stands ON DELETE CASCADE)
CREATE FUNCTION felled() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit SELECT 'left', OLD.id, count(*) FROM trunks; RETURN NULL; END $$
CREATE TRIGGER felled AFTER DELETE ON forests FOR EACH ROW EXECUTE FUNCTION felled()
INSERT INTO forests VALUES (1)
INSERT INTO stands VALUES (1, 1)
INSERT INTO trunks VALUES (1, 1)
""");
    twin.cluster().refusesWith("0A000", "DELETE FROM forests");
  }

  @OnEachBackend(only = POSTGRESQL)
  void anErrorThatSherdRaisesForTheDataAbortsTheTransaction(Twin twin) throws SQLException {
    twin.create(ITEMS, "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    for (String sql :
        List.of(
            "INSERT INTO items (id) VALUES ('one')",
            "INSERT INTO items (id) VALUES (NULL)",
            "DO $$ DECLARE n int; BEGIN FOREACH n IN ARRAY (SELECT array_agg(id) FROM items) LOOP END LOOP; END $$")) {
      twin.begin();
      twin.fails(sql);
      twin.fails("SELECT count(*) FROM items");
      twin.rollback();
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aTriggerDoesNotHastenALaterCheck(Twin twin) throws SQLException {
    twin.execute(AUDIT);
    twin.create("CREATE TABLE p (id int PRIMARY KEY)", "DISTRIBUTED BY HASH(id)");
    for (String table :
        List.of(
            "b (id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE)",
            "a (id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE)",
            "d (id int PRIMARY KEY, b int REFERENCES b ON DELETE CASCADE, a int REFERENCES a)")) {
      twin.create("CREATE TABLE " + table, "DISTRIBUTED BY HASH(id)");
    }
    twin.script(
"""
CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO audit VALUES ('gone', OLD.id, 0); RETURN NULL; END $$
CREATE TRIGGER noted AFTER DELETE ON p FOR EACH ROW EXECUTE FUNCTION noted()
INSERT INTO p VALUES (1)
INSERT INTO b VALUES (2, 1)
INSERT INTO a VALUES (3, 1)
INSERT INTO d VALUES (4, 2, 3)
DELETE FROM p
""");
    twin.query("SELECT count(*) FROM d");
  }
}
