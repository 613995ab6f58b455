package dev.sherd.closed;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** A dialect's own types and rules of a query hold on every path. */
class DialectQueriesTest {
  @OnEachBackend(only = {MARIADB, MYSQL})
  void havingFiltersRows(Twin twin) {
    twin.script(
"""
CREATE TABLE h (id int PRIMARY KEY, n int)
INSERT INTO h VALUES (1, 5), (2, 6), (3, 7), (4, 1), (5, 8), (6, 9), (7, 2), (8, 10), (9, 10)
""");
    twin.queries(
"""
SELECT id, n FROM h HAVING n > 5
SELECT DISTINCT n FROM h HAVING n > 5
SELECT id, n, row_number() OVER (ORDER BY id) FROM h HAVING n > 5
SELECT id, n * 2 AS dbl FROM h HAVING dbl > 10 ORDER BY dbl, id LIMIT 3
SELECT id, n FROM h HAVING n > 5 ORDER BY id LIMIT 2 FOR UPDATE
SELECT count(*) FROM h HAVING count(*) > 5
SELECT 1 FROM h HAVING max(n) > 5
""");
    twin.script(
"""
CREATE TABLE tot (g int PRIMARY KEY, total int)
INSERT INTO tot SELECT id, n FROM h HAVING n > 5
INSERT INTO tot SELECT id, 0 FROM h ON DUPLICATE KEY UPDATE total = total + h.n
INSERT INTO tot SELECT * FROM (SELECT id, sum(n) s FROM h GROUP BY id) x ON DUPLICATE KEY UPDATE total = x.s + VALUES(total)
DELETE FROM h WHERE id IN (SELECT id FROM (SELECT id, n FROM h HAVING n > 5) x)
""");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aMatchIsACondition(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE f (id int, d int NOT NULL, body varchar(40), FULLTEXT (body))",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)");
    twin.script(
"""
CREATE TABLE b (id int PRIMARY KEY, f_id int)
INSERT INTO f VALUES (1, 1, 'green apple'), (1, 2, 'apple pie'), (3, 1, 'red pear'), (4, 1, 'plum jam'), (5, 1, 'apple tart')
INSERT INTO b VALUES (7, 1)
""");
    twin.queries(
"""
SELECT id, MATCH (body) AGAINST ('apple') > 0 AS hit FROM f
SELECT d FROM f WHERE id = 1 AND MATCH (body) AGAINST ('+pie' IN BOOLEAN MODE)
SELECT f.d FROM f JOIN b ON b.f_id = f.id WHERE MATCH (body) AGAINST ('apple')
""");
    DdlClausesTest.refusesEach(
        twin.cluster(),
"""
SELECT MATCH (body) AGAINST ('apple') FROM f WHERE id = 1
SELECT id FROM f WHERE MATCH (body) AGAINST ('apple') LIMIT 1
SELECT id FROM f WHERE MATCH (body) AGAINST ('apple') > 0.5
SELECT id FROM f WHERE MATCH (body) AGAINST ('apple' WITH QUERY EXPANSION)
""");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aMovedRowGetsItsNewTime(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .script(
"""
CREATE TABLE t (id int PRIMARY KEY, changed timestamp(3) NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP(3))
INSERT INTO t (id) VALUES (1), (2), (3), (4), (5)
UPDATE t SET id = id + 10 WHERE id < 5
""");
    assertThat(cluster.sherd().numbers("SELECT id FROM t WHERE changed < '2021-01-01'"))
        .containsExactly(5L);
  }

  @OnEachBackend(only = POSTGRESQL)
  void groupingSetsBlankTheirConstants(Twin twin) throws Exception {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY, a int, b bytea, f float8, l int[])
INSERT INTO t VALUES (1, 123, 'ab', 1e10, '[0:1]={1,2}'), (2, 123, 'c', 0.5, '{}')
""");
    twin.query(
        "SELECT * FROM (SELECT 1 AS x, a, sum(id) FROM t GROUP BY GROUPING SETS (1, 2)) s WHERE x = 1 AND a = 123");
    for (int run = 0; run < 8; run++) {
      twin.same(
          connection -> {
            try (Statement plain = connection.createStatement();
                ResultSet row = plain.executeQuery("SELECT b, f, l FROM t ORDER BY id")) {
              row.next();
              return List.of(row.getString(1), row.getString(2), row.getString(3));
            }
          });
    }
  }

  @OnEachBackend(except = POSTGRESQL)
  void jsonFromASubqueryStaysJson(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE j (id int PRIMARY KEY)");
    twin.execute("INSERT INTO j VALUES (1), (2), (3), (4)");
    twin.queries(
"""
SELECT cast(json_object('x', x.o) AS char) AS j FROM (SELECT json_object('i', id) o FROM j ORDER BY id LIMIT 2) x
SELECT cast(json_array(x.o, k.id) AS char) AS j FROM (SELECT id, json_array(id) o FROM j) x JOIN j k ON k.id = x.id + 1
""");
  }
}
