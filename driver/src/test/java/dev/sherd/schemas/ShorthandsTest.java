package dev.sherd.schemas;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.POSTGRESQL;

import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.SQLException;

/** The rarer forms of each dialect's grammar. */
class ShorthandsTest {
  private static void fill(Twin twin) {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY, parent int, g int)
CREATE TABLE u (id int PRIMARY KEY, parent int, g int)
INSERT INTO t VALUES (1, 4, 1), (2, 1, 1), (3, 1, 2), (4, 2, 2), (5, NULL, 3), (6, 5, 3)
""");
  }

  @OnEachBackend(only = POSTGRESQL)
  void postgresQueries(Twin twin) {
    fill(twin);
    twin.script(
"""
INSERT INTO u TABLE t
CREATE VIEW v AS TABLE t
CREATE TABLE copy AS TABLE t
""");
    twin.queries(
"""
TABLE t
TABLE v EXCEPT TABLE u
SELECT count(*) FROM t WHERE (id, parent, g) IN (TABLE u)
WITH w AS (TABLE ONLY t) TABLE w
SELECT j.* FROM (t JOIN u USING (id)) AS j WHERE j.id > 2
SELECT x, y FROM (t JOIN u ON u.parent = t.id) AS j (x, p, q, y) JOIN t k ON k.id = j.y
SELECT g, parent, count(*) FROM t GROUP BY GROUPING SETS (GROUPING SETS (g, ()), ROLLUP (g, parent))
SELECT g, count(*) FROM t GROUP BY DISTINCT ROLLUP (g), ROLLUP (g)
SELECT id, sum(g) FROM t GROUP BY GROUPING SETS (GROUPING SETS (id), GROUPING SETS (()))
SELECT FROM t
SELECT FROM t WHERE id = 2
SELECT FROM t ORDER BY g LIMIT 2
SELECT FROM t GROUP BY g
SELECT FROM t JOIN u ON u.parent = t.id
SELECT count(*) FROM (SELECT FROM t) x, u
SELECT id FROM t WHERE EXISTS (SELECT FROM u WHERE u.parent = t.id)
WITH RECURSIVE r AS (SELECT id FROM t WHERE id = 1 UNION ALL SELECT t.id FROM t JOIN r ON t.parent = r.id) CYCLE id SET looped USING path SELECT id, looped, path::text FROM r
""");
    twin.orderedQueries(
"""
TABLE t ORDER BY id DESC LIMIT 3
SELECT id FROM t ORDER BY id FOR UPDATE SKIP LOCKED LIMIT 2 OFFSET 1
WITH RECURSIVE r (n) AS (SELECT id FROM t WHERE id = 5 UNION ALL SELECT id FROM t, r WHERE parent = n) SEARCH BREADTH FIRST BY n SET place SELECT * FROM r ORDER BY place
""");
  }

  @OnEachBackend(only = POSTGRESQL)
  void partsOfColumnsAreWritten(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TYPE pair AS (id int, b int)
CREATE TABLE p (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int[], c pair)
INSERT INTO p (n[1], n[2], c.b) VALUES (1, 2, 3), (4, 5, 6)
INSERT INTO p (id, n[2:3]) OVERRIDING USER VALUE VALUES (99, '{7,8}')
INSERT INTO p (c.id) SELECT id + 10 FROM p WHERE id = 1
UPDATE p SET c.id = id * 2, n[1] = 0
""");
    twin.query("SELECT id, (c).id, n[2] FROM p WHERE id = 3");
  }

  @OnEachBackend(only = MARIADB)
  void aGroupSorts(Twin twin) {
    fill(twin);
    twin.orderedQueries(
"""
SELECT g, count(*) FROM t GROUP BY g DESC
SELECT g, parent FROM t GROUP BY g ASC, parent DESC HAVING g > 1 LIMIT 3
SELECT g FROM t GROUP BY g DESC ORDER BY g
WITH RECURSIVE r AS (SELECT id FROM t WHERE id = 1 UNION ALL SELECT t.id FROM t JOIN r ON t.parent = r.id) CYCLE id RESTRICT SELECT * FROM r ORDER BY id
""");
  }
}
