package dev.sherd.benchmarks.logictest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.benchmarks.logictest.Step.Query;
import dev.sherd.benchmarks.logictest.Step.Sort;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** A query's rows, printed and sorted as the script asks. */
record Answer(List<List<String>> rows) {
  static Answer of(Connection connection, Query query) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement()) {
      if (statement.execute(query.sql())) {
        try (ResultSet result = statement.getResultSet()) {
          int width = result.getMetaData().getColumnCount();
          while (result.next()) {
            List<String> row = new ArrayList<>();
            for (int i = 0; i < width; i++) {
              char type = i < query.types().length() ? query.types().charAt(i) : 'T';
              row.add(print(result, i + 1, type));
            }
            rows.add(row);
          }
        }
      }
    }
    return new Answer(rows).sorted(query.sort());
  }

  private static String print(ResultSet result, int column, char type) throws SQLException {
    if (result.getObject(column) == null) {
      return "NULL";
    }
    return switch (type) {
      case 'I' -> Long.toString(result.getLong(column));
      case 'R' -> real(result.getDouble(column));
      default -> text(result.getString(column));
    };
  }

  private static String real(double value) {
    String digits =
        Double.isInfinite(value)
            ? "Inf"
            : new BigDecimal(Math.abs(value)).setScale(3, RoundingMode.HALF_UP).toPlainString();
    return value < 0 ? "-" + digits : digits;
  }

  /** The format replaces each byte that is not printable ASCII. */
  private static String text(String value) {
    return value.isEmpty()
        ? "(empty)"
        : new String(value.getBytes(UTF_8), ISO_8859_1).replaceAll("[^ -~]", "@");
  }

  Answer sorted(Sort sort) {
    return switch (sort) {
      case NOSORT -> this;
      case ROWSORT -> new Answer(rows.stream().sorted(Answer::compare).toList());
      case VALUESORT -> new Answer(values().stream().sorted().map(List::of).toList());
    };
  }

  private static int compare(List<String> left, List<String> right) {
    return Arrays.compare(left.toArray(String[]::new), right.toArray(String[]::new));
  }

  List<String> values() {
    return rows.stream().flatMap(List::stream).toList();
  }

  /** The line that stands for a long answer in a script. */
  String hash() {
    MessageDigest md5;
    try {
      md5 = MessageDigest.getInstance("MD5");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
    List<String> values = values();
    values.forEach(value -> md5.update((value + "\n").getBytes(UTF_8)));
    return values.size() + " values hashing to " + HexFormat.of().formatHex(md5.digest());
  }

  boolean matches(List<String> expected) {
    return expected.equals(values()) || expected.equals(List.of(hash()));
  }

  @Override
  public String toString() {
    return rows.size() <= 6 ? rows.toString() : rows.subList(0, 6) + " of " + rows.size() + " rows";
  }
}
