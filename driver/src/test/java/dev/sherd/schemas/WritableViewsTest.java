package dev.sherd.schemas;

import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;

import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.SQLException;

/** A view of one table's rows is written as that table. */
class WritableViewsTest {
  private static void fill(Twin twin) {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 7, secret int DEFAULT 1)
CREATE TABLE o (k int PRIMARY KEY, secret int)
INSERT INTO t VALUES (1, 10, 0), (2, -20, 0), (3, 30, 0), (4, 40, 0), (5, -50, 0)
INSERT INTO o VALUES (1, 100), (2, 200), (4, 400)
CREATE VIEW shown (amount, k, twice) AS SELECT x.n, x.id, n * 2 FROM t x WHERE n > 0
CREATE VIEW few AS SELECT k, amount FROM shown WHERE twice < 70
""");
  }

  @OnEachBackend(except = SQLITE)
  void writesReachOnlyTheRowsThatShow(Twin twin) throws SQLException {
    fill(twin);
    twin.script(
"""
UPDATE shown SET amount = twice + 1 WHERE k = 1 OR k = 2
UPDATE few SET amount = amount + 1
UPDATE few SET k = k + 10 WHERE amount = 31
DELETE FROM few WHERE k IN (2, 4)
DELETE FROM shown WHERE EXISTS (SELECT 1 FROM o WHERE o.k = shown.k AND secret > 300)
[postgresql] INSERT INTO shown (k) VALUES (6), (7)
[postgresql] INSERT INTO few VALUES (8, -1)
[postgresql] INSERT INTO few SELECT k + 20, secret FROM o
[postgresql] INSERT INTO few AS f VALUES (1, 5), (9, 9) ON CONFLICT (k) DO UPDATE SET amount = f.amount + excluded.amount
[postgresql] UPDATE shown s SET amount = secret FROM o WHERE o.k = s.k
[postgresql] UPDATE few SET amount = (SELECT max(n) FROM t WHERE t.id < few.k) WHERE k = 6
[mariadb mysql] UPDATE shown s JOIN o ON o.k = s.k SET s.amount = secret
[mariadb mysql] CREATE VIEW renamed (k, amount) AS SELECT id, n FROM t WHERE n > 0
[mariadb mysql] INSERT INTO renamed VALUES (1, 5), (9, 9) ON DUPLICATE KEY UPDATE amount = amount + VALUES(amount)
[mariadb mysql] INSERT INTO renamed SET k = 8, amount = 3
DELETE FROM few
CREATE VIEW total AS SELECT sum(n) AS n FROM t
""");
    twin.execute("UPDATE shown SET amount = ? WHERE k = ?", 3, 1);
    twin.fails("UPDATE total SET n = 1");
    twin.cluster()
        .refuses(
            "UPDATE shown SET twice = 1", twin.cluster().backend() == MYSQL ? "twice" : "shown");
    twin.fails("UPDATE shown SET secret = 1");
  }

  @OnEachBackend(only = POSTGRESQL)
  void returnsTheViewsColumnsAndChecksItsRows(Twin twin) throws SQLException {
    fill(twin);
    twin.queries(
"""
INSERT INTO shown VALUES (5, 6) RETURNING *
UPDATE shown SET amount = 2 WHERE k < 4 RETURNING twice, shown.k + 1, amount
DELETE FROM few WHERE k = 6 RETURNING *
""");
    twin.script(
"""
CREATE VIEW every AS SELECT * FROM few WHERE k < 100 WITH CHECK OPTION
CREATE VIEW own WITH (check_option = local) AS SELECT * FROM few WHERE k < 100
INSERT INTO every VALUES (10, 1), (11, 2)
INSERT INTO own VALUES (12, -1)
DELETE FROM every WHERE k = 10
""");
    twin.fails("INSERT INTO every VALUES (13, 1), (14, -1)");
    twin.fails("INSERT INTO own VALUES (100, 1)");
    twin.fails("UPDATE every SET amount = NULL WHERE k = 11");
    twin.execute("CREATE VIEW twice AS SELECT id, id AS again FROM t");
    twin.fails("UPDATE twice SET id = 1, again = -1 WHERE id = 1");
    twin.fails("INSERT INTO twice VALUES (70, 71)");
    twin.execute("ALTER VIEW every RESET (check_option)");
    twin.execute("INSERT INTO every VALUES (14, -1)");
  }
}
