package dev.sherd.schemas;

import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.FutureTask;

/** Unique keys that are partial, or on expressions, prefixes or generated columns. */
class ComputedKeysTest {
  private static final String USERS =
"""
[postgresql sqlite] CREATE TABLE users (id int PRIMARY KEY, email varchar(40), gone date, visits int DEFAULT 0)
[mariadb mysql] CREATE TABLE users (id int PRIMARY KEY, email varchar(40) COLLATE utf8mb4_bin, gone date, visits int DEFAULT 0, live varchar(40) COLLATE utf8mb4_bin AS (IF(gone IS NULL, lower(email), NULL)))
INSERT INTO users (id, email, gone) VALUES (1, 'Ann', NULL), (2, 'ann', '2026-01-01'), (3, 'Bo', NULL), (4, NULL, NULL), (5, NULL, NULL)
[postgresql sqlite] CREATE UNIQUE INDEX one_live ON users (lower(email)) WHERE gone IS NULL
[mariadb mysql] CREATE UNIQUE INDEX one_live ON users (live)
""";

  @OnEachBackend
  void anAddressIsUniqueAmongLiveUsers(Twin twin) throws SQLException {
    twin.cluster().withShards(3).withSpares(1);
    twin.script(USERS);
    for (int id = 10; id < 14; id++) {
      twin.fails("INSERT INTO users (id, email) VALUES (?, 'ANN')", id);
    }
    twin.fails("UPDATE users SET gone = NULL WHERE id = 2");
    twin.script(
"""
INSERT INTO users (id, email, gone) VALUES (6, 'ANN', '2026-02-02')
UPDATE users SET gone = '2026-03-03' WHERE id = 1
UPDATE users SET gone = NULL, id = 20 WHERE id = 2
[postgresql sqlite] INSERT INTO users (id, email) VALUES (7, 'BO'), (8, 'Cy') ON CONFLICT (lower(email)) WHERE gone IS NULL DO UPDATE SET visits = users.visits + 1, email = excluded.email
[postgresql sqlite] INSERT INTO users (id, email) VALUES (9, 'cY'), (10, 'Di') ON CONFLICT DO NOTHING
[mariadb mysql] INSERT INTO users (id, email) VALUES (7, 'BO'), (8, 'Cy') ON DUPLICATE KEY UPDATE visits = visits + 1, email = VALUES(email)
[mariadb mysql] INSERT IGNORE INTO users (id, email) VALUES (9, 'cY'), (10, 'Di')
DELETE FROM users WHERE id = 8
INSERT INTO users (id, email) VALUES (11, 'CY')
[postgresql sqlite] ALTER TABLE users RENAME COLUMN gone TO gone_on
""");
    for (String move :
        List.of(
            twin.cluster().adding(3),
            "ALTER CLUSTER REBALANCE",
            "ALTER TABLE users DISTRIBUTED BY HASH(visits)")) {
      twin.sherd().execute(move);
    }
    for (String taken : List.of("aNN", "bo", "cy", "di")) {
      twin.fails("INSERT INTO users (id, email, visits) VALUES (30, ?, 77)", taken);
    }
    assertThat(twin.sherd().lines("CHECK TABLE users"))
        .singleElement()
        .asString()
        .containsIgnoringCase("ok");
  }

  @OnEachBackend
  void otherKindsOfPartsHold(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id int PRIMARY KEY, a varchar(20), n int)");
    twin.execute("INSERT INTO t" + Sql.values(1, 8, id -> id + ", 'ab" + id + "x', " + id));
    twin.fails(
        twin.backend().isPostgres() || twin.backend() == SQLITE
            ? "CREATE UNIQUE INDEX bad ON t ((n / 8))"
            : "CREATE UNIQUE INDEX bad ON t (a(2))");
    twin.script(
"""
[postgresql] CREATE UNIQUE INDEX by_a ON t (substr(a, 1, 3) text_pattern_ops DESC, (n % 1)) INCLUDE (n)
[sqlite] CREATE UNIQUE INDEX by_a ON t (substr(a, 1, 3) COLLATE NOCASE DESC)
[mariadb mysql] ALTER TABLE t ADD UNIQUE KEY (a(3))
[postgresql sqlite] CREATE UNIQUE INDEX by_n ON t (n) WHERE n > 0
[mysql] CREATE UNIQUE INDEX by_n ON t ((nullif(n, 0)))
[mariadb] CREATE UNIQUE INDEX by_n ON t (n)
[postgresql sqlite mysql] INSERT INTO t VALUES (10, 'p', 0), (11, 'q', 0), (12, 'r', '0')
""");
    for (int id = 1; id <= 4; id++) {
      twin.fails(
          "INSERT INTO t VALUES (20, ?, 20)",
          (twin.backend().isPostgres() ? "ab" : "AB") + id + "y");
      twin.fails("INSERT INTO t VALUES (20, 'new', '" + id + "')");
    }
    if (twin.backend() == SQLITE) {
      twin.cluster()
          .refusesWith("0A000", "CREATE UNIQUE INDEX odd ON t (a) WHERE n = '1'", "another type");
    }
  }

  @OnEachBackend
  void oneOfTwoRacingWritersGetsTheKey(Cluster cluster) throws Exception {
    cluster.sherd().script(USERS);
    Client other = cluster.connectAsAnotherJvm();
    FutureTask<Integer> second = new FutureTask<>(() -> claim(other, 200, "NAME"));
    new Thread(second).start();
    assertThat(claim(cluster.sherd(), 100, "name") + second.get()).isEqualTo(20);
    assertThat(
            cluster
                .sherd()
                .number("SELECT count(DISTINCT lower(email)) FROM users WHERE id >= 100"))
        .isEqualTo(20);
  }

  private static int claim(Client client, int firstId, String name) {
    int claimed = 0;
    for (int i = 0; i < 20; i++) {
      try {
        claimed +=
            client.execute("INSERT INTO users (id, email) VALUES (?, ?)", firstId + i, name + i);
      } catch (SQLException taken) {
        assertThat(taken.getMessage()).containsPattern("(?i)unique|duplicate");
      }
    }
    return claimed;
  }
}
