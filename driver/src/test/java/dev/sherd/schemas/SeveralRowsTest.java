package dev.sherd.schemas;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;

import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.SQLException;

/** Statements that Sherd runs as a query, and then a write of each row. */
class SeveralRowsTest {
  private static void fill(Twin twin) {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY, n int, note varchar(10))
CREATE TABLE s (sid int PRIMARY KEY, ref int, delta int)
INSERT INTO t VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c'), (4, 40, 'd')
INSERT INTO s VALUES (1, 1, 5), (2, 2, -20), (3, 3, 0), (4, 7, 70), (5, 8, -1), (6, NULL, 1)
""");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aMergeSeesOneSnapshot(Twin twin) throws SQLException {
    fill(twin);
    twin.script(
"""
MERGE INTO t USING s ON id = ref WHEN MATCHED AND n + delta = 0 THEN DELETE WHEN MATCHED AND delta = 0 THEN UPDATE SET note = 'same' WHEN MATCHED THEN UPDATE SET n = n + delta WHEN NOT MATCHED AND delta > 1 THEN INSERT VALUES (ref, delta, DEFAULT) WHEN NOT MATCHED THEN DO NOTHING
MERGE INTO t x USING (VALUES (1, 11), (11, 12)) v (old, new) ON x.id = v.old WHEN MATCHED THEN UPDATE SET id = new
MERGE INTO t USING s a JOIN s b ON b.sid = a.sid + 1 ON id = a.ref WHEN MATCHED AND n > (SELECT min(n) FROM t) THEN UPDATE SET (n, note) = (b.delta, 'next')
MERGE INTO t USING t AS copy ON t.id = copy.id + 1 WHEN NOT MATCHED THEN INSERT (id, n) VALUES (copy.id + 1, n)
MERGE INTO t USING (SELECT 1 WHERE false) e ON true WHEN MATCHED THEN DELETE
MERGE INTO t USING (SELECT 3 AS id, 'x' AS "user") s ON t.id = s.id WHEN MATCHED THEN UPDATE SET note = left(user, 9)
""");
    twin.fails("MERGE INTO t USING (SELECT 2 AS id) s ON id = id WHEN MATCHED THEN DELETE");
    twin.fails(
        "MERGE INTO t USING (SELECT 2 AS id, 5 AS n) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 1");
    twin.cluster()
        .refuses(
            "MERGE INTO t USING (SELECT 9, 9, 'x') s ON false WHEN NOT MATCHED THEN INSERT VALUES (s.*)",
            "Name each column");
    twin.begin();
    twin.fails(
        "MERGE INTO t USING (VALUES (3), (3)) v (k) ON id = k WHEN MATCHED THEN UPDATE SET n = 0");
    twin.fails("SELECT 1");
    twin.rollback();
    twin.fails(
        "MERGE INTO t USING (VALUES (50), (50)) v (k) ON id = k WHEN NOT MATCHED THEN INSERT VALUES (k)");
    twin.fails("MERGE INTO t USING t u ON t.id = u.id WHEN MATCHED THEN UPDATE SET n = n + 1");
    twin.cluster()
        .refuses(
            "MERGE INTO t USING s ON id = ref WHEN MATCHED THEN UPDATE SET n = (SELECT sum(n) FROM t)",
            "one source row");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void oneStatementWritesSeveralTables(Twin twin) throws SQLException {
    fill(twin);
    twin.execute(
        "UPDATE t JOIN s ON s.ref = t.id SET t.n = n + ?, s.delta = 1, note = concat(note, sid)",
        2);
    twin.script(
"""
UPDATE t LEFT JOIN s ON s.ref = t.id + 2 SET t.note = 'x', s.delta = t.n WHERE t.id < 3
DELETE t, s FROM t JOIN s ON s.ref = t.id WHERE t.id = 1
DELETE FROM a.*, b USING t a, s b WHERE a.id = 2 AND b.sid > 4
DELETE t, s FROM t LEFT JOIN s ON s.sid = t.id + 100 WHERE t.id = 4
""");
    twin.cluster().refuses("UPDATE t, s SET t.n = 1, s.delta = t.n", "reads n");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aQueryFillsVariables(Twin twin) throws SQLException {
    fill(twin);
    twin.execute("SELECT count(*), max(note) INTO @c, @m FROM t");
    twin.execute("SELECT n FROM t WHERE id = 99 INTO @c");
    twin.query("SELECT @c + 0 = 4, @m = 'd'");
    twin.fails("SELECT n INTO @c FROM t");
    twin.fails("SELECT n, id INTO @c FROM t WHERE id = 1");
  }
}
