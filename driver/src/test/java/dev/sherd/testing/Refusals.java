package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.sql.SQLException;
import org.junit.jupiter.api.function.Executable;

/** Assertions about errors. */
public final class Refusals {
  private Refusals() {}

  /** Asserts an SQLException whose message has each name, whatever the case. */
  public static SQLException assertRefused(Executable action, String... names) {
    SQLException refusal = assertThrows(SQLException.class, action);
    assertThat(refusal.getMessage()).isNotBlank();
    for (String name : names) {
      assertThat(refusal.getMessage()).containsIgnoringCase(name);
    }
    return refusal;
  }
}
