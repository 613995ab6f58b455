package dev.sherd.internal.backend.sqlite;

import dev.sherd.internal.backend.Values;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.partition.CodePoints;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import java.io.Reader;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** SQLite's five storage classes. */
final class SqliteValues implements Values {
  @Override
  public Reader<Argument.Fetched> reader(ResultSetMetaData columns, int column) {
    return row -> {
      Object value = row.getObject(column);
      if (value instanceof String text && !Values.isStoredText(text, row, column)) {
        throw SqlState.REFUSED.error(
            "A text that is not valid UTF-8 would change on its way between shards. Store it as a"
                + " blob, or select it with CAST(... AS blob).");
      }
      return new Argument.Fetched(value, null);
    };
  }

  @Override
  public void bind(PreparedStatement statement, int index, Argument.Fetched value)
      throws SQLException {
    statement.setObject(index, value.value());
  }

  @Override
  public @Nullable SortOrder sortOrder(
      ResultSetMetaData columns, int column, @Nullable String collation) {
    UnaryOperator<String> fold =
        switch (collation == null ? "unknown" : Syntax.lowerAscii(collation)) {
          case "", "binary" -> text -> text;
          case "nocase" -> Texts::foldedAsSqlite;
          case "rtrim" -> Texts::withoutTrailingSpaces;
          default -> null;
        };
    if (fold == null) {
      return null;
    }
    return new SortOrder(
        row -> {
          Object value = row.getObject(column);
          return value instanceof String text ? fold.apply(text) : value;
        },
        SqliteValues::compare);
  }

  @Override
  public boolean resultsHoldWrites() {
    return true;
  }

  @Override
  public boolean meansNoLimit(@Nullable Long bound) {
    return bound != null;
  }

  /** Numbers, then text, then blobs. */
  private static int compare(Object a, Object b) {
    if (a instanceof Number x && b instanceof Number y) {
      return compareNumbers(x, y);
    }
    if (a instanceof String x && b instanceof String y) {
      return CodePoints.compare(x, y);
    }
    if (a instanceof byte[] x && b instanceof byte[] y) {
      return Arrays.compareUnsigned(x, y);
    }
    return a instanceof Number || b instanceof byte[] ? -1 : 1;
  }

  private static int compareNumbers(Number a, Number b) {
    if (!(a instanceof Double) && !(b instanceof Double)) {
      return Long.compare(a.longValue(), b.longValue());
    }
    double x = a.doubleValue();
    double y = b.doubleValue();
    if (x != y || Double.isInfinite(x)) {
      return Double.compare(x, y);
    }
    return exact(a).compareTo(exact(b));
  }

  private static BigDecimal exact(Number number) {
    return number instanceof Double real
        ? new BigDecimal(real)
        : BigDecimal.valueOf(number.longValue());
  }
}
