package dev.sherd.benchmarks.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.benchmarks.TempFolder;
import org.junit.jupiter.api.Test;

class CommitsTest {
  @Test
  void theBalancesAddUp() throws Exception {
    try (TempFolder folder = new TempFolder()) {
      assertThat(Commits.run(folder.clusterUrl(2), 2, 1)).contains("Sherd, shard 1 first");
    }
  }
}
