package dev.sherd.schemas;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.SQLITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.zaxxer.hikari.HikariDataSource;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** JDBC calls that libraries make, and that programs written by hand seldom do. */
class LibraryCallsTest {
  private static void fill(Twin twin) throws SQLException {
    twin.execute("CREATE TABLE t (id int PRIMARY KEY, g int, f float)");
    twin.execute("INSERT INTO t" + Sql.values(1, 12, i -> i + ", " + i % 5 + ", 0." + i));
  }

  @OnEachBackend(except = SQLITE)
  void aResultScrolls(Twin twin) throws Exception {
    fill(twin);
    for (String query :
        List.of(
            "SELECT id, f FROM t WHERE id = 3",
            "SELECT id, f FROM t WHERE id < 0",
            "SELECT id, f FROM t ORDER BY g, id LIMIT 9 OFFSET 1",
            "SELECT g, count(*) FROM t GROUP BY g ORDER BY g",
            "SELECT a.id, b.f FROM t a JOIN t b ON b.id = a.g ORDER BY 1",
            "SELECT 1, 2 UNION ALL SELECT 3, 4")) {
      twin.same(connection -> scroll(connection, query));
    }
    List<String> unordered =
        scroll(twin.sherd().connection(), "SELECT id, SHERD_BUCKET(id) FROM t");
    assertThat(unordered.get(2)).isEqualTo(unordered.get(0)).startsWith("true 1 ");
  }

  private static List<String> scroll(Connection connection, String query) throws SQLException {
    List<String> seen = new ArrayList<>();
    try (PreparedStatement statement =
            connection.prepareStatement(
                query, ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
        ResultSet rows = statement.executeQuery()) {
      for (SqlWork<Boolean> move :
          List.<SqlWork<Boolean>>of(
              rows::next,
              rows::last,
              rows::first,
              () -> rows.absolute(-2),
              rows::previous,
              rows::last,
              rows::next,
              rows::previous,
              () -> rows.absolute(4))) {
        seen.add(
            move.run()
                ? "true "
                    + rows.getRow()
                    + " "
                    + rows.isLast()
                    + rows.getObject(1)
                    + " "
                    + rows.getString(2)
                : "none");
      }
    }
    return seen;
  }

  @OnEachBackend(only = POSTGRESQL)
  void onePreparedStatementHoldsSeveral(Twin twin) throws Exception {
    fill(twin);
    twin.same(
        connection -> {
          try (PreparedStatement statement =
              connection.prepareStatement(
                  "UPDATE t SET g = ? WHERE id < ?; DELETE FROM t WHERE id = ?; SELECT sum(g) FROM t;")) {
            for (int i = 1; i <= 3; i++) {
              statement.setInt(i, i + 3);
            }
            return List.of(
                statement.execute(),
                statement.getUpdateCount(),
                statement.getMoreResults(),
                statement.getUpdateCount(),
                statement.getMoreResults(),
                Rows.of(statement.getResultSet()).lines());
          }
        });
    twin.fails("DELETE FROM t WHERE id > ?; INSERT INTO t (id) VALUES (?)", 5, 1);
    twin.fails("DELETE FROM t WHERE id > 5; INSERT INTO t (id) VALUES (1)");
  }

  @OnEachBackend(only = POSTGRESQL)
  void discardAllForgetsTheSession(Twin twin) throws Exception {
    twin.script(
"""
CREATE SEQUENCE s
SELECT nextval('s')
SELECT pg_advisory_lock(7)
SET TIME ZONE 'Asia/Tokyo'
SET statement_timeout = '99s'
CREATE TEMP TABLE scratch (n int)
DISCARD ALL
""");
    twin.query("SHOW statement_timeout");
    twin.fails("SELECT currval('s')");
    twin.fails("SELECT * FROM scratch");
    assertThat(twin.cluster().shard(0).lines("SELECT pg_try_advisory_xact_lock(7)"))
        .containsExactly("true");
    twin.begin();
    twin.fails("DISCARD ALL");
    twin.rollback();
  }

  @OnEachBackend(only = SQLITE)
  void aRefusalPassesThroughTheApplicationsOwnPool(Cluster cluster) throws Exception {
    cluster.sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int)");
    try (HikariDataSource pool = new HikariDataSource()) {
      pool.setJdbcUrl(cluster.url());
      pool.setMaximumPoolSize(1);
      try (Client client = new Client(cluster.backend(), pool.getConnection())) {
        client.connection().setAutoCommit(false);
        client.execute("INSERT INTO t VALUES (1, 1)");
        assertThat(
                assertThrows(SQLException.class, () -> client.rows("SELECT rowid FROM t"))
                    .getSQLState())
            .isEqualTo("0A000");
        assertThat(
                assertThrows(
                        SQLException.class,
                        () ->
                            client.batch("UPDATE t SET n = ? WHERE rowid = 1", List.of(List.of(2))))
                    .getSQLState())
            .isEqualTo("0A000");
        client.connection().commit();
      }
    }
    assertThat(cluster.sherd().count("t")).isEqualTo(1);
  }
}
