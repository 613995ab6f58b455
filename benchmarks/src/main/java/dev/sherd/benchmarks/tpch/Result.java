package dev.sherd.benchmarks.tpch;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A query's labels and rows, and the time it took to read them. */
record Result(List<String> labels, List<List<@Nullable Object>> rows, long nanos) {
  /** Floating-point sums depend on the order of their terms. */
  private static final double TOLERANCE = 1e-9;

  static Result of(Connection connection, String sql, int timeoutSeconds) throws SQLException {
    long start = System.nanoTime();
    List<String> labels = new ArrayList<>();
    List<List<@Nullable Object>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement()) {
      statement.setQueryTimeout(timeoutSeconds);
      try (ResultSet result = statement.executeQuery(sql)) {
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          labels.add(result.getMetaData().getColumnLabel(i));
        }
        while (result.next()) {
          List<@Nullable Object> row = new ArrayList<>();
          for (int i = 1; i <= labels.size(); i++) {
            row.add(result.getObject(i));
          }
          rows.add(row);
        }
      }
    }
    return new Result(labels, rows, System.nanoTime() - start);
  }

  /** The first difference in labels, values, their classes or their order. */
  Optional<String> differenceFrom(Result expected) {
    if (!labels.equals(expected.labels)) {
      return Optional.of("labels " + labels + ", not " + expected.labels);
    }
    if (rows.size() != expected.rows.size()) {
      return Optional.of(rows.size() + " rows, not " + expected.rows.size());
    }
    return IntStream.range(0, rows.size())
        .filter(i -> !sameRow(rows.get(i), expected.rows.get(i)))
        .mapToObj(i -> "row " + (i + 1) + " is " + rows.get(i) + ", not " + expected.rows.get(i))
        .findFirst();
  }

  private static boolean sameRow(List<@Nullable Object> left, List<@Nullable Object> right) {
    return IntStream.range(0, left.size()).allMatch(i -> same(left.get(i), right.get(i)));
  }

  private static boolean same(@Nullable Object left, @Nullable Object right) {
    if (left instanceof Double a && right instanceof Double b) {
      return Math.abs(a - b) <= TOLERANCE * Math.abs(b);
    }
    return Objects.equals(left, right);
  }
}
