package dev.sherd.benchmarks.twin;

import dev.sherd.internal.error.Failure;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What one side made of a statement: rows as text, a count, or an error. */
record Answer(
    List<String> labels,
    Set<Integer> keyColumns,
    List<List<String>> rows,
    long count,
    @Nullable SQLException error) {
  static Answer of(Connection connection, String sql) {
    try (Statement statement = connection.createStatement()) {
      statement.setQueryTimeout(20);
      return statement.execute(sql)
          ? of(statement.getResultSet())
          : new Answer(List.of(), Set.of(), List.of(), statement.getLargeUpdateCount(), null);
    } catch (SQLException e) {
      return new Answer(List.of(), Set.of(), List.of(), -1, e);
    } catch (RuntimeException e) {
      return new Answer(List.of(), Set.of(), List.of(), -1, new SQLException(e));
    }
  }

  private static Answer of(ResultSet result) throws SQLException {
    List<String> labels = new ArrayList<>();
    Set<Integer> keyColumns = new HashSet<>();
    for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
      labels.add(result.getMetaData().getColumnLabel(i));
      if (result.getMetaData().isAutoIncrement(i)) {
        keyColumns.add(i - 1);
      }
    }
    List<List<String>> rows = new ArrayList<>();
    while (result.next()) {
      List<String> row = new ArrayList<>();
      for (int i = 1; i <= labels.size(); i++) {
        String value = result.getString(i);
        row.add(value == null ? "<null>" : value);
      }
      rows.add(row);
    }
    return new Answer(labels, keyColumns, rows, -1, null);
  }

  /** A shard's own "not supported" is an error like any other. */
  boolean isRefusal() {
    return error != null
        && (SqlState.REFUSED.matches(error) || SqlState.PAST_LIMIT.matches(error))
        && !(Failure.of(error).fromShard()
            && error.getCause() instanceof SQLException own
            && SqlState.REFUSED.matches(own));
  }

  boolean breaksConstraint() {
    return error != null && String.valueOf(error.getSQLState()).matches("23...|44000");
  }

  List<String> without(Set<Integer> columns) {
    return rows.stream()
        .map(
            row ->
                IntStream.range(0, row.size())
                    .filter(i -> !columns.contains(i))
                    .mapToObj(row::get)
                    .toList()
                    .toString())
        .sorted()
        .toList();
  }

  List<String> sortedRows() {
    return rows.stream().map(List::toString).sorted().toList();
  }

  @Override
  public String toString() {
    String text =
        error != null
            ? error.getSQLState() + " " + error.getMessage()
            : count >= 0 ? "count " + count : labels + " " + sortedRows();
    return text.substring(0, Math.min(400, text.length())).replace('\n', ' ');
  }
}
