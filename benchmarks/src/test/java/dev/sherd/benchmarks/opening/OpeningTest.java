package dev.sherd.benchmarks.opening;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.benchmarks.TempFolder;
import org.junit.jupiter.api.Test;

class OpeningTest {
  @Test
  void newJvmsGiveTheRightCounts() throws Exception {
    try (TempFolder folder = new TempFolder()) {
      assertThat(Opening.run(folder.clusterUrl(2), 3, 1))
          .containsPattern("\\d+ +\\d+ +\\d+  every customer, one day");
    }
  }
}
