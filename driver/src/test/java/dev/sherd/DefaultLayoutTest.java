package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Tables with no clause and no rule keep an aggregate on one shard. */
class DefaultLayoutTest {
  @OnEachBackend
  void aPartLiesWithItsParent(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE subscriber (s int PRIMARY KEY)
CREATE TABLE statuses (id int PRIMARY KEY)
CREATE TABLE facility (s int, f int, PRIMARY KEY (s, f), FOREIGN KEY (s) REFERENCES subscriber (s))
CREATE TABLE forwarding (begins int, s int, f int, PRIMARY KEY (begins, s, f), FOREIGN KEY (s, f) REFERENCES facility (s, f))
CREATE TABLE history (status_id int, s int, PRIMARY KEY (status_id, s), FOREIGN KEY (status_id) REFERENCES statuses (id), FOREIGN KEY (s) REFERENCES subscriber (s))
CREATE TABLE tags (post_id int, tag varchar(9), PRIMARY KEY (post_id, tag))
CREATE TABLE names (language_id int, word int, PRIMARY KEY (language_id, word))
CREATE TABLE jobs (scheduler varchar(9), job varchar(9), PRIMARY KEY (scheduler, job))
CREATE TABLE calls (id int PRIMARY KEY, s int, FOREIGN KEY (s) REFERENCES subscriber (s))
INSERT INTO subscriber VALUES (1), (2)
INSERT INTO facility VALUES (1, 1), (1, 2), (2, 1)
INSERT INTO forwarding VALUES (0, 1, 1), (8, 1, 2), (0, 2, 1)
""");
    Map<String, String> keys =
        Map.of(
            "facility", "s",
            "forwarding", "s",
            "history", "s",
            "tags", "post_id",
            "names", "language_id, word",
            "jobs", "scheduler, job",
            "calls", "id");
    for (Map.Entry<String, String> key : keys.entrySet()) {
      assertThat(twin.sherd().ddl(key.getKey()).replaceAll("[`\"]", ""))
          .contains("DISTRIBUTED BY HASH(" + key.getValue() + ")");
    }
    String join =
        "SELECT w.begins FROM facility a JOIN forwarding w ON w.s = a.s AND w.f = a.f WHERE a.s = 1";
    twin.query(join);
    assertThat(twin.sherd().route(join).shards()).containsExactly(twin.cluster().shardOf(1));
  }

  @OnEachBackend
  void aParentsKeyChangesOnlyWhileItHasNoChild(Twin twin) throws SQLException {
    Cluster cluster = twin.cluster();
    Object first = cluster.keyOn(0);
    Object second = cluster.keyOn(1);
    Object third = cluster.keyOn(2);
    twin.script(
"""
[sqlite] PRAGMA foreign_keys = ON
CREATE TABLE parent (id int PRIMARY KEY)
CREATE TABLE part (parent_id int, n int, PRIMARY KEY (parent_id, n), FOREIGN KEY (parent_id) REFERENCES parent (id) ON DELETE CASCADE)
INSERT INTO parent VALUES (%1$s), (%2$s)
INSERT INTO part VALUES (%1$s, 1)
UPDATE parent SET id = %3$s WHERE id = %2$s
"""
            .formatted(first, second, third));
    twin.fails("UPDATE parent SET id = %s WHERE id = %s".formatted(second, first));
    twin.fails(
        "UPDATE parent SET id = CASE id WHEN %s THEN %s ELSE %s END"
            .formatted(first, second, 5000));
    cluster.refusesWith(
        "0A000",
        "UPDATE parent SET id = CASE id WHEN %s THEN %s ELSE %s END"
            .formatted(first, second, first),
        "part");
    twin.script(
"""
DROP TABLE part
CREATE TABLE led (parent_id int, n int, PRIMARY KEY (parent_id, n), FOREIGN KEY (parent_id) REFERENCES parent (id) ON UPDATE CASCADE)
INSERT INTO led VALUES (%s, 1)
UPDATE parent SET id = 1000 WHERE id = %1$s
DROP TABLE led
"""
            .formatted(third));
    if (!twin.backend().isMySqlFamily()) {
      twin.execute(
          "CREATE TABLE later (parent_id int REFERENCES parent DEFERRABLE INITIALLY DEFERRED, n int, PRIMARY KEY (parent_id, n))");
      twin.execute("INSERT INTO later VALUES (?, 1)", first);
      twin.begin();
      twin.execute("UPDATE parent SET id = ? WHERE id = ?", second, first);
      twin.execute("UPDATE later SET parent_id = ?", second);
      twin.commit();
      twin.execute(
          "CREATE TABLE owned (parent_id int REFERENCES parent ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED, n int, PRIMARY KEY (parent_id, n))");
      twin.execute("INSERT INTO owned VALUES (?, 1)", second);
      twin.begin();
      twin.execute("UPDATE parent SET id = ? WHERE id = ?", first, second);
      twin.execute("UPDATE later SET parent_id = ?", first);
      twin.execute("UPDATE owned SET parent_id = ?", first);
      twin.commit();
    }
    twin.assertSameTables();
  }

  @OnEachBackend(except = SQLITE)
  void aChildThatComesWhileItsParentMovesIsKept(Cluster cluster) throws Exception {
    Client adder = cluster.sherd();
    adder.script(
"""
CREATE TABLE parent (id int PRIMARY KEY)
CREATE TABLE part (parent_id int, n int, PRIMARY KEY (parent_id, n), FOREIGN KEY (parent_id) REFERENCES parent (id) ON DELETE CASCADE)
""");
    adder.execute("INSERT INTO parent VALUES (?)", cluster.keyOn(0));
    adder.connection().setAutoCommit(false);
    adder.execute("INSERT INTO part VALUES (?, 1)", cluster.keyOn(0));
    Client mover = cluster.connect();
    FutureTask<SQLException> move =
        new FutureTask<>(
            () ->
                assertThrows(
                    SQLException.class,
                    () -> mover.execute("UPDATE parent SET id = ?", cluster.keyOn(1))));
    new Thread(move).start();
    assertThrows(TimeoutException.class, () -> move.get(200, TimeUnit.MILLISECONDS));
    adder.connection().commit();
    assertThat(move.get().getSQLState()).startsWith("23");
    adder.connection().setAutoCommit(true);
    assertThat(adder.count("part")).isOne();
  }
}
