package dev.sherd.benchmarks.move;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.benchmarks.TempFolder;
import org.junit.jupiter.api.Test;

class MovesTest {
  @Test
  void noRowAndNoWriteIsLost() throws Exception {
    try (TempFolder folder = new TempFolder()) {
      assertThat(Moves.run(folder.clusterUrl(5), 3000)).contains("3,000 rows", "REBALANCE");
    }
  }
}
