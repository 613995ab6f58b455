package dev.sherd.internal.backend.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;

/** SQLite stores any bytes as text, and its driver replaces those that are not UTF-8. */
public final class SqliteText {
  private static final char REPLACEMENT = 0xFFFD;

  private SqliteText() {}

  /** Whether the text that was read from this column is what is stored there. */
  public static boolean isIntact(String text, ResultSet row, int column) throws SQLException {
    return text.indexOf(REPLACEMENT) < 0
        || Arrays.equals(text.getBytes(UTF_8), row.getBytes(column));
  }
}
