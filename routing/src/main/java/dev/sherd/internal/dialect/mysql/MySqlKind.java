package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.sql.Argument.Fetched;
import org.jspecify.annotations.Nullable;

/** The types of fetched MariaDB and MySQL values that would go back as mere text or digits. */
public enum MySqlKind {
  /** Held as a Double. */
  FLOAT("FLOAT"),
  DOUBLE("DOUBLE"),
  /** Held, like all below, as the server's text. */
  DATE("DATE"),
  DATETIME("DATETIME"),
  TIME("TIME"),
  /** A date with a zero part, or a day that its month lacks. A cast would make it NULL. */
  IRREGULAR_DATE(null),
  /** MySQL's; MariaDB's is text. */
  JSON("JSON");

  private final @Nullable String cast;

  MySqlKind(@Nullable String cast) {
    this.cast = cast;
  }

  public Fetched of(@Nullable Object value) {
    return new Fetched(value, value == null ? null : name());
  }

  public boolean describes(Fetched value) {
    return name().equals(value.type());
  }

  static String placeholder(Fetched value) {
    MySqlKind kind = value.type() == null ? null : valueOf(value.type());
    if (kind == null || kind.cast == null) {
      return "?";
    }
    String text = kind == DATETIME || kind == TIME ? String.valueOf(value.value()) : "";
    int point = text.indexOf('.');
    // As a bare parameter, MySQL would take a time for a date, or JSON that came as bytes for a
    // blob.
    return "CAST("
        + (kind == TIME || kind == JSON ? "CONVERT(? USING utf8mb4)" : "?")
        + " AS "
        + kind.cast
        + (point < 0 ? "" : "(" + (text.length() - point - 1) + ")")
        + ")";
  }
}
