package dev.sherd.internal.engine;

import static org.assertj.core.api.Assertions.assertThatNoException;

import org.junit.jupiter.api.Test;

class WarmUpTest {
  /** On its own thread, a failure would only be printed. */
  @Test
  void itsQueryCanBePlanned() {
    assertThatNoException().isThrownBy(new WarmUp()::run);
  }
}
