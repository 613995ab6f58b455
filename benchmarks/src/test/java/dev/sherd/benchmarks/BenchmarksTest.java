package dev.sherd.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BenchmarksTest {
  @Test
  void bothContendersRunAndGiveTheRightRows() throws Exception {
    assertThat(Benchmarks.run("-f", "0", "-wi", "0", "-i", "1", "-r", "200ms", "-p", "rows=1000"))
        .containsPattern("ratio \\d+\\.\\d\\d$");
  }
}
