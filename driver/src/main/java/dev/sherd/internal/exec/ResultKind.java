package dev.sherd.internal.exec;

import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;

/** What the calling JDBC method can return. A statement of the other kind is refused unrun. */
public enum ResultKind {
  ROWS,
  COUNT,
  EITHER;

  /** Refuses, before it runs, a statement whose result the calling method cannot return. */
  public void require(boolean returnsRows) throws SQLException {
    if (this == (returnsRows ? COUNT : ROWS)) {
      throw SqlState.WRONG_RESULT_KIND.error(
          returnsRows
              ? "The statement returns rows. Use executeQuery or execute."
              : "The statement returns no rows. Use executeUpdate or execute.");
    }
  }
}
