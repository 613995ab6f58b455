package dev.sherd.internal.result;

import dev.sherd.internal.sql.SqlState;
import java.sql.ResultSet;
import java.sql.SQLException;

/** The parts of JDBC that Sherd leaves out. Each gives an SQLFeatureNotSupportedException. */
public final class Unsupported {
  private Unsupported() {}

  public static SQLException feature(String what) {
    return SqlState.REFUSED.error("Sherd does not support " + what + ".");
  }

  public static SQLException scrolling() {
    return feature(
        "scrolling in this kind of result set. Read the rows with next(), or on a server ask for TYPE_SCROLL_INSENSITIVE");
  }

  public static SQLException updating() {
    return feature("updatable result sets. Use CONCUR_READ_ONLY and an UPDATE statement");
  }

  public static void checkFetchDirection(int direction) throws SQLException {
    if (direction == ResultSet.FETCH_REVERSE || direction == ResultSet.FETCH_UNKNOWN) {
      throw scrolling();
    }
    if (direction != ResultSet.FETCH_FORWARD) {
      throw SqlState.BAD_VALUE.error(direction + " is not a fetch direction. Use FETCH_FORWARD.");
    }
  }
}
