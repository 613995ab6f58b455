package dev.sherd.closed;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** The options of a backend's driver that change counts, errors or transactions. */
class DriverOptionsTest {
  @OnEachBackend(only = POSTGRESQL)
  void underAutosaveAFailedStatementLosesNothingElse(Cluster cluster) throws SQLException {
    Client sherd = cluster.with("autosave", "always").with("defaultRowFetchSize", 2).sherd();
    sherd.execute("CREATE TABLE t (id int PRIMARY KEY)");
    sherd.connection().setAutoCommit(false);
    sherd.execute("INSERT INTO t VALUES (1), (2), (3)");
    assertRefused(() -> sherd.execute("INSERT INTO t VALUES (4), (5), (6), (1)"), "duplicate");
    assertRefused(() -> sherd.batch("INSERT INTO t VALUES (?)", List.of(List.of(7), List.of(2))));
    assertRefused(() -> sherd.rows("SELECT 1 / (id - 1) FROM t"), "zero");
    assertRefused(() -> sherd.execute("SET work_mem = 'much'"));
    sherd.execute("INSERT INTO t VALUES (8)");
    sherd.connection().commit();
    assertThat(cluster.connect().numbers("SELECT id FROM t ORDER BY id"))
        .containsExactly(1L, 2L, 3L, 8L);
    try (Statement statement = sherd.connection().createStatement()) {
      assertThat(statement.getFetchSize()).isEqualTo(2);
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void affectedRowsLeaveOutThoseThatNeedNoChange(Cluster cluster) throws SQLException {
    Client sherd = cluster.with("useAffectedRows", true).sherd();
    sherd.script(
"""
CREATE TABLE t (id int PRIMARY KEY, v int)
CREATE TABLE o (id int PRIMARY KEY, v int)
INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)
INSERT INTO o VALUES (7, 1), (8, 2)
""");
    assertThat(sherd.execute("UPDATE t SET v = 1 WHERE v IN (SELECT v FROM o)")).isOne();
    assertThat(sherd.numbers("SELECT v FROM t ORDER BY id")).containsExactly(1L, 1L, 3L);
  }

  @OnEachBackend(only = MARIADB)
  void bulkStatementsAreKeptFromHidingCounts(Cluster cluster) throws SQLException {
    Client sherd = cluster.with("useBulkStmts", true).with("autocommit", false).sherd();
    assertThat(sherd.connection().getAutoCommit()).isFalse();
    sherd.script("CREATE TABLE t (id int PRIMARY KEY, v int)\nINSERT INTO t VALUES (1, 1)");
    assertThat(
            sherd.batch("DELETE FROM t WHERE id = ?", List.of(List.of(1), List.of(1), List.of(1))))
        .containsExactly(1, 0, 0);
    sherd.connection().commit();
    assertRefused(() -> cluster.connect("maxRows=5"), "maxRows");
  }

  @OnEachBackend(only = POSTGRESQL)
  void describingAWriteDoesNotRunIt(Cluster cluster) throws SQLException {
    Client sherd = cluster.with("preferQueryMode", "simple").sherd();
    sherd.execute("CREATE TABLE t (id int PRIMARY KEY) DISTRIBUTED BY SINGLE");
    try (PreparedStatement insert =
        sherd.connection().prepareStatement("INSERT INTO t VALUES (1) RETURNING id")) {
      assertThat(insert.getMetaData().getColumnLabel(1)).isEqualTo("id");
    }
    assertThat(sherd.count("t")).isZero();
  }
}
