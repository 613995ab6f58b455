package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sherd.testing.Backend;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import dev.sherd.testing.Work;
import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.nio.file.Path;
import java.sql.BatchUpdateException;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** JDBC's own rules, which hold whatever the statement and the backend. */
class JdbcSurfaceTest {
  @OnEachBackend(except = Backend.SQLITE)
  void aRoutineOfShardZeroIsCalledInsideTheTransaction(Twin twin) throws Exception {
    twin.before(
        """
        CREATE TABLE log (n int PRIMARY KEY)
        [postgresql] CREATE FUNCTION note(x int, OUT total bigint) AS 'INSERT INTO log VALUES (x); SELECT sum(n) FROM log' LANGUAGE sql
        [mariadb] CREATE PROCEDURE note(x int, OUT total bigint) BEGIN INSERT INTO log VALUES (x); SELECT sum(n) INTO total FROM log; END
        [mysql] CREATE PROCEDURE note(x int, OUT total bigint) BEGIN INSERT INTO log VALUES (x); SELECT sum(n) INTO total FROM log; END
        """);
    twin.execute("CREATE TABLE t (id int PRIMARY KEY)");
    Work<Long> call =
        connection -> {
          try (CallableStatement statement = connection.prepareCall("{call note(?, ?)}")) {
            assertThat(statement.getConnection()).isSameAs(connection);
            statement.setInt(1, 7);
            statement.registerOutParameter(2, Types.BIGINT);
            statement.execute();
            return statement.getLong(2);
          }
        };
    twin.begin();
    twin.same(call);
    twin.rollback();
    twin.begin();
    twin.execute("INSERT INTO t VALUES (?)", twin.cluster().keyOn(1));
    assertThat(twin.same(call)).isEqualTo(7);
    twin.commit();
    twin.fails(call);
    assertRefused(
        () -> twin.sherd().connection().prepareCall("{? = call nextval('s')}"), "prepareStatement");
    try (CallableStatement statement =
        twin.sherd().connection().prepareCall("{call note((SELECT count(*) FROM t), 0)}")) {
      assertThat(assertRefused(statement::execute).getSQLState()).isEqualTo("0A000");
    }
  }

  private String url;
  private Connection connection;
  private Statement statement;

  @BeforeEach
  void open(@TempDir Path folder) throws SQLException {
    url = "jdbc:sherd:sqlite:" + folder.resolve("s") + "{0..1}.db";
    connection = DriverManager.getConnection(url);
    statement = connection.createStatement();
    statement.executeUpdate("CREATE TABLE my_item (id bigint PRIMARY KEY, name text, data blob)");
    statement.executeUpdate(
        "INSERT INTO my_item (id, name) VALUES (1, 'first'), (2, NULL), (3, 'third')");
  }

  @AfterEach
  void close() throws SQLException {
    connection.close();
  }

  @Test
  void tracksThePositionUpToTheRowLimit() throws SQLException {
    statement.setMaxRows(2);
    statement.setMaxFieldSize(3);
    ResultSet rows = statement.executeQuery("SELECT id, name FROM my_item ORDER BY id");
    assertThat(rows.isBeforeFirst()).isTrue();
    assertThatThrownBy(() -> rows.getLong(1)).hasMessageContaining("not on a row");
    assertThat(rows.next() && rows.isFirst()).isTrue();
    assertThat(rows.getString("NAME")).isEqualTo("fir");
    assertThatThrownBy(() -> rows.getLong(3)).hasMessageContaining("no column 3");
    assertThat(rows.next()).isTrue();
    assertThat(rows.getString(2)).isNull();
    assertThat(rows.wasNull()).isTrue();
    assertThat(rows.getRow()).isEqualTo(2);
    assertThat(rows.next()).isFalse();
    assertThat(rows.isAfterLast()).isTrue();
  }

  @Test
  void describesAnExhaustedResult() throws SQLException {
    ResultSet rows = statement.executeQuery("SELECT name FROM my_item WHERE id = 9");
    assertThat(rows.isBeforeFirst() || rows.next() || rows.isAfterLast()).isFalse();
    assertThat(rows.getMetaData().getColumnLabel(1)).isEqualTo("name");
    assertThat(rows.getMetaData().getTableName(1)).isEqualTo("my_item");
  }

  @Test
  void takesParametersAsTheyWereWhenSet() throws SQLException {
    PreparedStatement insert = connection.prepareStatement("INSERT INTO my_item VALUES (?, ?, ?)");
    byte[] bytes = {1, 2};
    insert.setCharacterStream(2, new StringReader("abcdef"), 3);
    insert.setBytes(3, bytes);
    bytes[0] = 9;
    for (int id = 10; id < 14; id++) {
      insert.setInt(1, id);
      insert.addBatch();
    }
    assertThat(insert.executeBatch()).containsExactly(1, 1, 1, 1);
    ResultSet rows =
        statement.executeQuery(
            "SELECT COUNT(*) FROM my_item WHERE name = 'abc' AND data = x'0102'");
    assertThat(rows.next()).isTrue();
    assertThat(rows.getInt(1)).isEqualTo(4);
    assertThatThrownBy(() -> insert.setBinaryStream(3, new ByteArrayInputStream(bytes), 5))
        .hasMessageContaining("ended after 2");
    assertThatThrownBy(() -> insert.setInt(4, 0)).hasMessageContaining("no parameter 4");
  }

  @Test
  void aFailedBatchReportsTheCountsSoFar() throws SQLException {
    statement.addBatch("UPDATE my_item SET name = 'x'");
    statement.addBatch("INSERT INTO my_item (id) VALUES (1)");
    assertThat(
            catchThrowableOfType(BatchUpdateException.class, statement::executeBatch)
                .getUpdateCounts())
        .containsExactly(3);
    assertThat(statement.executeBatch()).isEmpty();
    assertThat(statement.getGeneratedKeys().next()).isFalse();
  }

  @Test
  void walksTheResultsOfSeveralStatements() throws SQLException {
    assertThat(
            statement.execute(
                "DROP TABLE IF EXISTS gone; DELETE FROM my_item WHERE id = 1; SELECT id FROM"
                    + " my_item"))
        .isFalse();
    assertThat(statement.getMoreResults()).isFalse();
    assertThat(statement.getUpdateCount()).isEqualTo(1);
    assertThat(statement.getMoreResults()).isTrue();
    ResultSet rows = statement.getResultSet();
    assertThat(statement.getMoreResults()).isFalse();
    assertThat(rows.isClosed()).isTrue();
    assertThat(statement.getUpdateCount()).isEqualTo(-1);
  }

  @Test
  void closesOnCompletionButNotOnReuse() throws SQLException {
    statement.closeOnCompletion();
    ResultSet first = statement.executeQuery("SELECT id FROM my_item");
    ResultSet second = statement.executeQuery("SELECT id FROM my_item");
    first.close();
    assertThat(statement.isClosed()).isFalse();
    second.close();
    assertThat(statement.isClosed()).isTrue();
  }

  @Test
  void closingTheConnectionClosesAllThatCameFromIt() throws SQLException {
    ResultSet rows = statement.executeQuery("SELECT id FROM my_item");
    connection.close();
    assertThat(statement.isClosed() && rows.isClosed()).isTrue();
    assertThatThrownBy(rows::next).isInstanceOf(SQLException.class);
    assertThatThrownBy(connection::createStatement).isInstanceOf(SQLException.class);
  }

  @Test
  void metadataShowsLogicalNamesOnly() throws SQLException {
    DatabaseMetaData metaData = connection.getMetaData();
    assertThat(metaData.getDatabaseProductName()).isEqualTo("SQLite");
    assertThat(metaData.getURL()).isEqualTo(url);
    assertThat(metaData.getConnection()).isSameAs(connection);
    assertThat(column(metaData.getTables(null, null, "%", null), "TABLE_NAME"))
        .contains("my_item")
        .noneMatch(name -> name.contains("__g") || name.contains("sherd_"));
    assertThat(column(metaData.getColumns(null, null, "my%", "%"), "COLUMN_NAME"))
        .containsExactly("id", "name", "data");
    assertThat(column(metaData.getColumns(null, null, "%", "%"), "TABLE_NAME")).contains("my_item");
    assertThat(column(metaData.getColumns(null, null, "my_item__g1", "%"), "COLUMN_NAME"))
        .isEmpty();
    assertThat(column(metaData.getPrimaryKeys(null, null, "my_item"), "COLUMN_NAME"))
        .containsExactly("id");
    assertThat(column(metaData.getIndexInfo(null, null, "my_item", false, false), "COLUMN_NAME"))
        .containsExactly("id");
    assertThat(column(metaData.getImportedKeys(null, null, "my_item"), "FK_NAME")).isEmpty();
    assertThat(column(metaData.getTypeInfo(), "TYPE_NAME")).contains("TEXT");
  }

  @Test
  void metadataShowsWhatSherdKeepsItself() throws SQLException {
    statement.executeUpdate(
        "CREATE TABLE note (id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, body text"
            + " COMMENT 'Words') COMMENT 'Notes'");
    DatabaseMetaData metaData = connection.getMetaData();
    assertThat(column(metaData.getTables(null, null, "note", null), "REMARKS"))
        .containsExactly("Notes");
    assertThat(column(metaData.getColumns(null, null, "note", "body"), "REMARKS"))
        .containsExactly("Words");
    assertThat(column(metaData.getColumns(null, null, "note", "%"), "IS_AUTOINCREMENT"))
        .containsExactly("YES", "NO");
  }

  @Test
  void theDataSourcePoolsUntilItIsClosed() throws SQLException {
    SherdDataSource source = new SherdDataSource(url);
    source.setMaximumPoolSize(1);
    SherdConnection pooled;
    try (source) {
      try (Connection borrowed = source.getConnection()) {
        pooled = borrowed.unwrap(SherdConnection.class);
        assertThat(pooled.shardCount()).isEqualTo(2);
      }
      try (Connection again = source.getConnection();
          Connection stranger = source.getConnection("other", "secret")) {
        assertThat(again.unwrap(SherdConnection.class)).isSameAs(pooled);
        assertThat(stranger.unwrap(SherdConnection.class)).isNotSameAs(pooled);
      }
      assertThatThrownBy(() -> source.setUser("late")).isInstanceOf(IllegalStateException.class);
    }
    assertThat(pooled.isClosed()).isTrue();
    assertThatThrownBy(source::getConnection).hasMessageContaining("closed");
  }

  private static List<String> column(ResultSet rows, String label) throws SQLException {
    try (rows) {
      assertThat(rows.getStatement()).isNull();
      List<String> values = new ArrayList<>();
      while (rows.next()) {
        values.add(rows.getString(label));
      }
      return values;
    }
  }
}
