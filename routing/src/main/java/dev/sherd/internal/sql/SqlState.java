package dev.sherd.internal.sql;

import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLTimeoutException;
import java.sql.SQLTransactionRollbackException;
import org.jspecify.annotations.Nullable;

/** The SQLStates that Sherd raises itself, each with its JDBC exception class. */
public enum SqlState {
  /** Sherd cannot guarantee the answer that one database would give. */
  REFUSED("0A000"),
  PAST_LIMIT("54000"),
  /** Rolled back on every shard; safe to retry. */
  ROLLED_BACK("40001"),
  COMMIT_UNKNOWN("08007"),
  CANNOT_CONNECT("08001"),
  CONNECTION_CLOSED("08003"),
  CONNECTION_LOST("08006"),
  PARAMETER_MISSING("07001"),
  WRONG_RESULT_KIND("07005"),
  BAD_INDEX("07009"),
  SEVERAL_ROWS("21000"),
  BAD_VALUE("22023"),
  BAD_DATE("22007"),
  BAD_CAST("22018"),
  OUT_OF_RANGE("22003"),
  SEQUENCE_EXHAUSTED("2200H"),
  NULL_VALUE("23502"),
  DUPLICATE_KEY("23505"),
  OUTSIDE_WINDOW("23514"),
  BAD_CURSOR_STATE("24000"),
  BAD_TRANSACTION_STATE("25000"),
  READ_ONLY("25006"),
  TRANSACTION_FAILED("25P02"),
  UNKNOWN_SAVEPOINT("3B001"),
  SYNTAX("42601"),
  UNKNOWN_COLUMN("42703"),
  UNKNOWN_TABLE("42P01"),
  UNKNOWN_OBJECT("42704"),
  DUPLICATE_OBJECT("42710"),
  DUPLICATE_TABLE("42P07"),
  GENERATED_ALWAYS("428C9"),
  BAD_DEFINITION("42P16"),
  VIEW_CHECK("44000"),
  NOT_READY("55000"),
  CANCELLED("57014"),
  TIMED_OUT("HYT00");

  private final String code;

  SqlState(String code) {
    this.code = code;
  }

  public String code() {
    return code;
  }

  public boolean matches(SQLException error) {
    return code.equals(error.getSQLState());
  }

  public SQLException error(String message) {
    return error(message, null);
  }

  public SQLException error(String message, @Nullable Throwable cause) {
    return exception(message, code, 0, cause);
  }

  /** Builds the subclass that JDBC assigns to the state's class, since frameworks act on it. */
  public static SQLException exception(
      String message, @Nullable String state, int vendorCode, @Nullable Throwable cause) {
    return switch (state == null || state.length() < 2 ? "" : state.substring(0, 2)) {
      case "0A" -> new Refusal(message, state, vendorCode, cause);
      case "08" -> new SQLNonTransientConnectionException(message, state, vendorCode, cause);
      case "22" -> new SQLDataException(message, state, vendorCode, cause);
      case "23" -> new SQLIntegrityConstraintViolationException(message, state, vendorCode, cause);
      case "40" -> new SQLTransactionRollbackException(message, state, vendorCode, cause);
      case "42" -> new SQLSyntaxErrorException(message, state, vendorCode, cause);
      default ->
          TIMED_OUT.code.equals(state)
              ? new SQLTimeoutException(message, state, vendorCode, cause)
              : new SQLException(message, state, vendorCode, cause);
    };
  }
}
