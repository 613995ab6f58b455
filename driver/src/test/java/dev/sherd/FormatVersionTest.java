package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import java.sql.SQLException;

/** Shards that a newer Sherd has written are left alone. */
class FormatVersionTest {
  @OnEachBackend
  void aNewerFormatOnAnyShardIsRefused(Cluster cluster) throws SQLException {
    cluster.sherd().execute("CREATE TABLE t (id int) DISTRIBUTED BY HASH(id)");
    for (int shard : new int[] {0, 2}) {
      cluster.disconnect();
      cluster.shard(shard).execute("UPDATE sherd_shard SET format = 3");
      assertRefused(cluster::connect, "shard " + shard, "format");
      assertThat(cluster.shard(shard).number("SELECT format FROM sherd_shard")).isEqualTo(3);
      cluster.shard(shard).execute("UPDATE sherd_shard SET format = 1");
      assertThat(cluster.sherd().count("t")).isZero();
    }
  }
}
