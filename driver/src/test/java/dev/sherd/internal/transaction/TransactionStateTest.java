package dev.sherd.internal.transaction;

import static dev.sherd.internal.transaction.TransactionState.ACTIVE;
import static dev.sherd.internal.transaction.TransactionState.FAILED;
import static dev.sherd.internal.transaction.TransactionState.IDLE;
import static dev.sherd.internal.transaction.TransactionState.ROLLED_BACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.sql.SQLException;
import java.util.Arrays;
import java.util.Iterator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every transition of the state machine, and what each state says to a statement. */
class TransactionStateTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # state     | BEGIN  | ABORT       | LOSE        | REWIND | END
          IDLE        | ACTIVE |             |             |        | IDLE
          ACTIVE      |        | FAILED      | ROLLED_BACK | ACTIVE | IDLE
          FAILED      |        | FAILED      | ROLLED_BACK | ACTIVE | IDLE
          ROLLED_BACK |        | ROLLED_BACK | ROLLED_BACK |        | IDLE
          """)
  void eachEventLeadsToOneStateOrIsImpossible(
      TransactionState state,
      TransactionState begin,
      TransactionState abort,
      TransactionState lose,
      TransactionState rewind,
      TransactionState end) {
    Iterator<TransactionState> columns = Arrays.asList(begin, abort, lose, rewind, end).iterator();
    for (TransactionState.Event event : TransactionState.Event.values()) {
      TransactionState expected = columns.next();
      if (expected == null) {
        assertThatIllegalStateException().as("%s", event).isThrownBy(() -> state.after(event));
      } else {
        assertThat(state.after(event)).as("%s", event).isEqualTo(expected);
      }
    }
  }

  @Test
  void onlyTheStatesAfterAnErrorRefuseStatements() {
    SQLException cause = new SQLException("the disk is full");
    assertThat((Object) IDLE.refusal(null)).isNull();
    assertThat((Object) ACTIVE.refusal(null)).isNull();
    assertThat(FAILED.refusal(cause).getSQLState()).isEqualTo("25P02");
    assertThat(ROLLED_BACK.refusal(cause).getSQLState()).isEqualTo("40001");
    assertThat(ROLLED_BACK.refusal(cause).getMessage()).contains("rollback()", "the disk is full");
  }

  @Test
  void laterOptionsOverrideOnlyWhatTheyName() {
    TransactionOptions options =
        new TransactionOptions(Isolation.SERIALIZABLE, true, null)
            .and(new TransactionOptions(Isolation.READ_COMMITTED, null, false));
    assertThat(options.sql())
        .isEqualTo("SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY, NOT DEFERRABLE");
  }
}
