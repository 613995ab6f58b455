package dev.sherd.internal.error;

import dev.sherd.internal.sql.Refusal;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A batch's error, with the state of the entry that failed. */
@SuppressWarnings("serial")
public final class BatchFailure extends BatchUpdateException {
  public BatchFailure(@Nullable String message, long[] counts, SQLException cause) {
    super(message, cause.getSQLState(), cause.getErrorCode(), counts, cause);
    setNextException(cause);
  }

  @Override
  public @Nullable String getSQLState() {
    return Refusal.stateForCaller(super.getSQLState());
  }
}
