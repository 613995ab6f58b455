package dev.sherd;

import com.zaxxer.hikari.SQLExceptionOverride;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;

/** HikariCP takes 0A000 for a broken connection, and would end the transaction with it. */
final class KeepsAfterRefusal implements SQLExceptionOverride {
  @java.lang.Override
  public SQLExceptionOverride.Override adjudicate(SQLException error) {
    return SqlState.REFUSED.matches(error)
        ? SQLExceptionOverride.Override.DO_NOT_EVICT
        : SQLExceptionOverride.Override.CONTINUE_EVICT;
  }
}
