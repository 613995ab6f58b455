package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Twin;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A point select keeps its route from run to run, and must notice whatever outdates it. */
class ReusedSelectTest {
  private static final String SELECT = "SELECT * FROM t WHERE id = ?";

  private static void assertSame(PreparedStatement sherd, PreparedStatement plain, Object key)
      throws SQLException {
    sherd.setObject(1, key);
    plain.setObject(1, key);
    assertThat(Rows.of(sherd.executeQuery()).values())
        .as("key %s", key)
        .isEqualTo(Rows.of(plain.executeQuery()).values());
  }

  @OnEachBackend
  void itFollowsWhatAnotherJvmChanges(Twin twin) throws SQLException {
    Cluster cluster = twin.cluster().withShards(2).withSpares(1);
    twin.create("CREATE TABLE t (id int PRIMARY KEY, v int)", "");
    twin.batch(
        "INSERT INTO t VALUES (?, ?)",
        IntStream.range(0, 12).mapToObj(id -> List.of(id, id)).toList());
    Client other = cluster.connectAsAnotherJvm();
    try (PreparedStatement sherd = twin.sherd().connection().prepareStatement(SELECT)) {
      for (String change :
          List.of(
              "UPDATE t SET v = v + 1",
              "ALTER TABLE t ADD COLUMN w int DEFAULT 7",
              cluster.adding(2),
              "ALTER CLUSTER REBALANCE",
              "UPDATE t SET v = v + 1")) {
        other.execute(change);
        if (!change.startsWith("ALTER CLUSTER")) {
          twin.plain().execute(change);
        }
        try (PreparedStatement plain = twin.plain().connection().prepareStatement(SELECT)) {
          for (Object key : Arrays.<Object>asList(1, 2, null, 3, 4, 5.0, 5.5, 6L, 7, 99)) {
            assertSame(sherd, plain, key);
          }
          for (int key = 0; key < 12; key++) {
            assertSame(sherd, plain, key);
          }
        }
      }
    }
    assertThat(cluster.storedRows("t")).hasSize(3).doesNotContain(0L);
  }
}
