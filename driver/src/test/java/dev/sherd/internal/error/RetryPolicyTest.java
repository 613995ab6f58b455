package dev.sherd.internal.error;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.sherd.internal.sql.SqlState;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.Logger;

/** How errors are classified, which of them each kind of retry cures, and when they are logged. */
class RetryPolicyTest {
  private static SQLException error(FailureKind kind, int shard) {
    return new Failure(kind, shard).raise("It failed.", "XX000", 7, null);
  }

  @ParameterizedTest
  @CsvSource({
    "08007, IN_DOUBT", "08001, CANNOT_CONNECT", "0A000, UNSUPPORTED", "22007, BAD_DATA",
    "23503, FOREIGN_KEY", "23502, CONSTRAINT", "40001, CONFLICT", "42P01, UNKNOWN_TABLE",
    "54000, PAST_LIMIT", "55000, OTHER", ", OTHER"
  })
  void sherdsOwnErrorsAreKnownByTheirState(String state, FailureKind kind) {
    assertThat(Failure.of(new SQLException("", state))).isEqualTo(new Failure(kind, Failure.OWN));
  }

  @ParameterizedTest
  @CsvSource({"0A000", "08006", "22003", "23505", "40001", "42601", "HYT00", "XX000", ","})
  void aClassifiedErrorKeepsTheClassThatFrameworksActOn(String state) {
    Failure failure = new Failure(FailureKind.DUPLICATE_KEY, 3, "users_email_key");
    Exception cause = new Exception();
    SQLException error = failure.raise("It failed.", state, 1062, cause);
    assertThat(error.getClass().getSuperclass())
        .isEqualTo(SqlState.exception("", state, 0, null).getClass());
    assertThat(Failure.of(error)).isEqualTo(failure);
    assertThat(error.getSQLState()).isEqualTo(state);
    assertThat(error.getErrorCode()).isEqualTo(1062);
    assertThat(error.getCause()).isSameAs(cause);
    assertThat(error.getSuppressed()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "RECONNECT, CONNECTION_LOST",
    "REPLAN, STALE_CATALOG",
    "REREAD, TORN_READ",
    "RERUN, STALE_CATALOG TORN_READ CONFLICT LOCK_TIMEOUT",
    "AWAIT_SHARD, CONNECTION_LOST NO_RESPONSE UNREACHABLE CANNOT_CONNECT POOL_EXHAUSTED IN_DOUBT"
  })
  void eachPolicyCuresOnlyItsOwnCauses(RetryPolicy policy, String kinds) {
    assertThat(Stream.of(FailureKind.values()).filter(policy::cures).map(Enum::name))
        .containsExactlyInAnyOrder(kinds.split(" "));
  }

  @Test
  void workIsRepeatedUntilItSucceedsFailsOtherwiseOrRunsOutOfAttempts() throws SQLException {
    AtomicInteger attempts = new AtomicInteger();
    assertThat(
            RetryPolicy.RECONNECT.<Integer>run(
                () -> failUntil(3, attempts, FailureKind.CONNECTION_LOST)))
        .isEqualTo(3);
    for (FailureKind kind : List.of(FailureKind.CONNECTION_LOST, FailureKind.NO_RESPONSE)) {
      attempts.set(0);
      assertThrows(
          SQLException.class, () -> RetryPolicy.RECONNECT.run(() -> failUntil(99, attempts, kind)));
      assertThat(attempts).hasValue(kind == FailureKind.CONNECTION_LOST ? 4 : 1);
    }
  }

  private static int failUntil(int last, AtomicInteger attempts, FailureKind kind)
      throws SQLException {
    if (attempts.incrementAndGet() < last) {
      throw error(kind, 0);
    }
    return last;
  }

  @ParameterizedTest
  @EnumSource
  void pausesNeverShrinkAndAreBounded(RetryPolicy policy) {
    assertThat(IntStream.of(1, 2, 5, 50, Integer.MAX_VALUE).mapToObj(policy::pauseAfter))
        .isSorted()
        .allMatch(pause -> pause.toSeconds() <= 5);
  }

  @Test
  void aBackgroundFailureIsAWarningOnce() {
    List<String> levels = new ArrayList<>();
    Logger logger =
        (Logger)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Logger.class},
                (self, method, arguments) -> levels.add(method.getName()));
    FailureLog log = new FailureLog(logger, "recover commits");
    log.failed(error(FailureKind.CONNECTION_LOST, 1));
    log.failed(error(FailureKind.UNREACHABLE, 1));
    log.failed(error(FailureKind.UNREACHABLE, 2));
    log.failed(error(FailureKind.OTHER, 1));
    log.failed(error(FailureKind.OTHER, 1));
    log.succeeded();
    log.failed(error(FailureKind.UNREACHABLE, 1));
    assertThat(levels).containsExactly("warn", "debug", "warn", "warn", "debug", "warn");
  }
}
