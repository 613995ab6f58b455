package dev.sherd.benchmarks.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.benchmarks.TempFolder;
import org.junit.jupiter.api.Test;

class LookupsTest {
  @Test
  void everyLookUpFindsItsRow() throws Exception {
    try (TempFolder folder = new TempFolder()) {
      assertThat(Lookups.run(folder.clusterUrl(3), 50, 5, 1)).contains("by global index");
    }
  }
}
