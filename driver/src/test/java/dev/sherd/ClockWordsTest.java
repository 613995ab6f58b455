package dev.sherd;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;

/** PostgreSQL's texts for the present time mean one time on all shards. */
class ClockWordsTest {
  @OnEachBackend(only = POSTGRESQL)
  void copiesGetTheSameTime(Cluster cluster) throws SQLException {
    Client client = cluster.sherd();
    client.script(
"""
CREATE TABLE copies (id int PRIMARY KEY, at timestamptz, clock time, note text, made timestamp DEFAULT 'now') DISTRIBUTED BY BROADCAST
INSERT INTO copies VALUES (1, 'now', ' NOW ', 'now'), (2, 'now()', NULL, 'today')
INSERT INTO copies (at, id) VALUES (timestamptz 'now', 3), ('now'::timestamp + interval '1 day', 4), (CAST('now' AS timestamp with time zone), 5)
INSERT INTO copies (id) VALUES (6), (7), (8), (9)
UPDATE copies SET at = 'now' WHERE id = 6
UPDATE copies SET (note, at) = ('now', 'now') WHERE id = 7
UPDATE copies SET at = CASE WHEN note = 'now' THEN at ELSE timestamptz 'now' END WHERE id = 8
INSERT INTO copies (id) VALUES (9) ON CONFLICT (id) DO UPDATE SET at = 'now'
""");
    client.execute("INSERT INTO copies (id, at) VALUES (?, 'now')", 10);
    assertThat(client.lines("SELECT note FROM copies WHERE note IS NOT NULL ORDER BY id"))
        .containsExactly("now", "today", "now");
    assertThat(client.number("SELECT count(at) FROM copies")).isEqualTo(10);
    String all = "SELECT CAST(c AS text) FROM copies__g1 c ORDER BY id";
    for (int shard = 1; shard < cluster.shards(); shard++) {
      assertThat(cluster.shard(shard).lines(all)).isEqualTo(cluster.shard(0).lines(all));
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void oneThatSherdCannotSpellOutIsRefusedForCopies(Cluster cluster) throws SQLException {
    Client client = cluster.with("stringtype", "unspecified").sherd();
    client.execute(
        "CREATE TABLE copies (id int PRIMARY KEY, at timestamptz, note text) DISTRIBUTED BY BROADCAST");
    client.execute("INSERT INTO copies VALUES (1, NULL, ?)", "now");
    for (String sql :
        List.of(
            "INSERT INTO copies VALUES (2, ?, NULL)",
            "INSERT INTO copies VALUES (2, CAST(? AS timestamptz), NULL)",
            "INSERT INTO copies (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET at = ?",
            "UPDATE copies SET at = ?",
            "UPDATE copies SET at = coalesce(at, ?)",
            "UPDATE copies SET note = 'seen' WHERE at >= ?",
            "UPDATE copies SET note = CAST(CAST(? AS timestamptz) AS text)")) {
      assertThatThrownBy(() -> client.execute(sql, "now"))
          .as(sql)
          .hasMessageContaining("CURRENT_TIMESTAMP");
      assertThat(client.execute(sql, "2026-01-02")).as(sql).isPositive();
      client.execute("DELETE FROM copies WHERE id = 2");
    }
    assertThat(
            client.batch(
                "UPDATE copies SET at = ? WHERE id = 1",
                List.of(List.of("2026-01-03"), List.of("2026-01-04"))))
        .containsExactly(1, 1);
    assertThat(client.number("SELECT count(*) FROM copies WHERE at = '2026-01-04'")).isEqualTo(1);
    client.execute("ALTER TABLE copies ADD span tstzrange, ADD times timestamp[]");
    for (String set :
        List.of(
            "at = coalesce(at, 'now')",
            "span = tstzrange('now', NULL)",
            "span = '[now,)'",
            "times = '{now}'")) {
      cluster.refusesWith("0A000", "UPDATE copies SET " + set, "copies");
    }
    cluster.refusesWith("0A000", "INSERT INTO copies VALUES (2, 'today 10:00', NULL)", "copies");
    cluster.refusesWith(
        "0A000", "INSERT INTO copies SELECT 2, 'today 10:00' FROM copies", "copies");
    cluster.refusesWith("0A000", "ALTER TABLE copies ADD made timestamptz DEFAULT 'now'", "made");
  }

  @OnEachBackend(only = POSTGRESQL)
  void theyMeanWhatOneDatabaseTakesThemFor(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id int, day date, at timestamp(3), note text)",
        "DISTRIBUTED BY BROADCAST");
    for (String word : List.of("now", "today", "tomorrow", "yesterday")) {
      twin.execute(
          "INSERT INTO t" + Sql.values(1, 8, i -> i + ", '#', '#', '#'".replace("#", word)));
    }
    twin.query(
        "SELECT note, day - CAST(at AS date), count(DISTINCT at), day - (SELECT min(day) FROM t), at = day FROM t GROUP BY 1, 2, 4, 5");
    twin.execute("UPDATE t SET id = 0 WHERE at BETWEEN day AND 'now'");
    twin.execute("DELETE FROM t WHERE day < 'now'");
    twin.execute("DELETE FROM t WHERE at BETWEEN 'today' AND 'now' AND note <> 'now'");
    twin.execute("DELETE FROM t");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aTransactionHasOneTimeOnAllShards(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id int, at timestamptz, day date NOT NULL)",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(DATE_FORMAT(day, '%Y%m%d'))");
    twin.create("CREATE TABLE copies (at timestamptz)", "DISTRIBUTED BY BROADCAST");
    twin.execute("BEGIN");
    twin.execute("INSERT INTO t" + Sql.values(1, 12, i -> i + ", 'now', 'today'"));
    twin.execute("INSERT INTO t VALUES (13, 'now', 'tomorrow')");
    twin.execute("INSERT INTO copies VALUES ('now')");
    twin.query("SELECT count(*), count(DISTINCT at) FROM t");
    twin.query("SELECT count(*) FROM t WHERE at = 'now' AND day IN ('today', 'yesterday')");
    twin.query("SELECT count(*) FROM copies WHERE at = 'now'");
    twin.query("SELECT count(*) FROM t JOIN copies c ON c.at = 'now' AND t.at = c.at");
    twin.query("SELECT count(*) FROM (SELECT DISTINCT 'now'::timestamp FROM t) s");
    twin.query("SELECT date 'today', 'now'::date, count(*) FROM t GROUP BY 'now'::date");
    twin.query("SELECT s.timestamptz = now() FROM (SELECT 'now'::timestamptz FROM t) s");
    twin.execute("UPDATE t SET at = 'now' WHERE id IN (SELECT id FROM t WHERE at = 'now')");
    twin.execute("DELETE FROM t WHERE at = now()");
    twin.execute("DELETE FROM copies WHERE at = now()");
    twin.execute("COMMIT");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aQueryCanRepeatOneAndMixItWithOtherTypes(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (id int, d date)", "DISTRIBUTED BY HASH(id)");
    twin.create("CREATE TABLE u (id int, d timestamp, j jsonb)", "DISTRIBUTED BY HASH(id)");
    twin.create("CREATE TABLE b (id int, d date, j jsonb)", "DISTRIBUTED BY BROADCAST");
    twin.execute("INSERT INTO t" + Sql.values(1, 8, i -> i + ", CURRENT_DATE + " + (i - 4)));
    twin.execute("INSERT INTO u SELECT id, d FROM t");
    twin.execute(
        "INSERT INTO b SELECT id, d, '{\"today\": \"2020-01-01\"}' FROM t WHERE d > 'today 10:00'");
    twin.execute("UPDATE b SET id = 0 WHERE (j->>'today')::date < d");
    for (String today : List.of("'today'", "CURRENT_DATE")) {
      twin.queries(
"""
SELECT d > #, count(*) FROM t GROUP BY d > #
SELECT d > #, count(*) FROM t WHERE id = 5 AND d > # GROUP BY d > #
SELECT d - #::date, count(*) FROM t GROUP BY ROLLUP (d - #::date)
SELECT d > #, count(*) FROM t GROUP BY 1 HAVING d > #
SELECT DISTINCT d > # FROM t ORDER BY d > #
SELECT DISTINCT ON (d > #) id FROM t ORDER BY d > #, id
SELECT t.d > #, count(*) FROM t JOIN u ON t.id = u.id + 1 GROUP BY t.d > #
"""
              .replace("#", today));
    }
    String noon = "'" + twin.plain().lines("SELECT CURRENT_DATE").get(0) + " 12:00'";
    twin.queries(
"""
SELECT id FROM t WHERE d IN ('now', LOCALTIMESTAMP)
SELECT count(*) FROM t JOIN u USING (id, d) WHERE d < 'now'
SELECT count(*) FROM t JOIN u USING (d) WHERE d < #
SELECT * FROM t LEFT JOIN u USING (id, d) WHERE d < #
SELECT d, count(*) FROM u RIGHT JOIN t USING (d) WHERE d <> # GROUP BY d ORDER BY d
SELECT * FROM t NATURAL JOIN u ORDER BY d LIMIT 3
"""
            .replace("#", noon));
  }
}
