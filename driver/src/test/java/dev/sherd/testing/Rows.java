package dev.sherd.testing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Array;
import java.sql.Blob;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * A result, read to its end.
 *
 * @param types each column's JDBC types; several on SQLite, where the type follows the row
 */
public record Rows(List<String> labels, List<Set<Integer>> types, List<List<Object>> values) {
  private static final double TOLERANCE = 1e-9;

  /** Reads and closes a result set. */
  public static Rows of(ResultSet result) throws SQLException {
    try (result) {
      ResultSetMetaData meta = result.getMetaData();
      Rows rows = new Rows(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
      List<Integer> initialTypes = new ArrayList<>();
      for (int i = 1; i <= meta.getColumnCount(); i++) {
        rows.labels.add(meta.getColumnLabel(i));
        rows.types.add(new TreeSet<>());
        initialTypes.add(meta.getColumnType(i));
      }
      while (result.next()) {
        List<Object> row = new ArrayList<>();
        for (int i = 1; i <= rows.labels.size(); i++) {
          rows.types.get(i - 1).add(result.getMetaData().getColumnType(i));
          row.add(comparable(result.getObject(i)));
        }
        rows.values.add(row);
      }
      for (int i = 0; rows.values.isEmpty() && i < initialTypes.size(); i++) {
        rows.types.get(i).add(initialTypes.get(i));
      }
      return rows;
    }
  }

  /** One column's values as text, found by label whatever its case. */
  public List<String> column(String label) {
    int index =
        IntStream.range(0, labels.size())
            .filter(i -> labels.get(i).equalsIgnoreCase(label))
            .findFirst()
            .orElseThrow(() -> new AssertionError("No column " + label + " in " + labels));
    return values.stream().map(row -> Objects.toString(row.get(index), null)).toList();
  }

  /** Each row as its values joined by {@code |}. */
  public List<String> lines() {
    return values.stream()
        .map(row -> row.stream().map(String::valueOf).collect(joining("|")))
        .toList();
  }

  /** Asserts equal labels, types and rows, in any order. */
  public void assertSameAs(Rows expected, String what) {
    assertThat(labels).as("labels of %s", what).isEqualTo(expected.labels);
    Map<List<Object>, Integer> surplus = new HashMap<>();
    values.forEach(row -> surplus.merge(row, 1, Integer::sum));
    expected.values.forEach(row -> surplus.merge(row, -1, Integer::sum));
    List<List<Object>> extra = new ArrayList<>();
    List<List<Object>> missing = new ArrayList<>();
    surplus.forEach(
        (row, n) -> (n > 0 ? extra : missing).addAll(Collections.nCopies(Math.abs(n), row)));
    missing.removeIf(
        row ->
            extra.stream()
                .filter(other -> alike(row, other))
                .findFirst()
                .map(extra::remove)
                .orElse(false));
    if (!missing.isEmpty() || !extra.isEmpty()) {
      throw new AssertionError(
          "%s%n  %d rows, expected %d%n  missing: %s%n  unexpected: %s"
              .formatted(
                  what, values.size(), expected.values.size(), sample(missing), sample(extra)));
    }
    assertThat(types).as("java.sql.Types of %s", what).isEqualTo(expected.types);
  }

  /** Asserts that rows known to be the same are in the same order. */
  void assertSameOrderAs(Rows expected, String what) {
    for (int i = 0; i < values.size(); i++) {
      if (!alike(values.get(i), expected.values.get(i))) {
        throw new AssertionError(
            "%s%n  row %d is %s, expected %s"
                .formatted(what, i + 1, values.get(i), expected.values.get(i)));
      }
    }
  }

  private static Object comparable(Object value) throws SQLException {
    if (value instanceof byte[] bytes) {
      return new Bytes(HexFormat.of().formatHex(bytes));
    }
    if (value instanceof Blob blob) {
      return comparable(blob.getBytes(1, (int) blob.length()));
    }
    return value instanceof Array array ? Arrays.asList((Object[]) array.getArray()) : value;
  }

  private static boolean alike(List<Object> left, List<Object> right) {
    return IntStream.range(0, left.size())
        .allMatch(
            i ->
                Objects.equals(left.get(i), right.get(i))
                    || (left.get(i) instanceof Double a
                        && right.get(i) instanceof Double b
                        && Math.abs(a - b) <= TOLERANCE * Math.max(Math.abs(a), Math.abs(b))));
  }

  private static String sample(List<List<Object>> rows) {
    return rows.stream()
        .limit(4)
        .map(
            row ->
                row.stream()
                    .map(v -> v == null ? "NULL" : v + ":" + v.getClass().getSimpleName())
                    .toList())
        .toList()
        .toString();
  }

  /** A binary value that compares by content. */
  record Bytes(String hex) {}
}
