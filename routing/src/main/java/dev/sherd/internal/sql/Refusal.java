package dev.sherd.internal.sql;

import java.sql.SQLFeatureNotSupportedException;
import org.jspecify.annotations.Nullable;

/** A refusal, which leaves its connection in good order. */
@SuppressWarnings("serial")
public class Refusal extends SQLFeatureNotSupportedException {
  private static final StackWalker STACK = StackWalker.getInstance();

  protected Refusal(
      @Nullable String message, @Nullable String state, int vendorCode, @Nullable Throwable cause) {
    super(message, state, vendorCode, cause);
  }

  @Override
  public @Nullable String getSQLState() {
    return stateForCaller(super.getSQLState());
  }

  /**
   * HikariCP closes a connection whose error has the state 0A000, and the application then sees
   * only "Connection is closed". An application's own pool cannot be told otherwise by a driver, so
   * that one check is shown just the state's class. Call this from {@code getSQLState}.
   */
  public static @Nullable String stateForCaller(@Nullable String state) {
    return SqlState.REFUSED.code().equals(state)
            && STACK.walk(
                frames ->
                    frames
                        .skip(2)
                        .limit(1)
                        .anyMatch(
                            frame -> frame.getClassName().endsWith(".hikari.pool.ProxyConnection")))
        ? "0A"
        : state;
  }
}
