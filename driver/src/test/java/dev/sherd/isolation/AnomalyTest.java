package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/**
 * With their rows on different shards, the classic anomalies occur just where one database has
 * them.
 */
class AnomalyTest {
  static final Duration BLOCKED = Duration.ofMillis(60);
  private static final Duration NEVER_BLOCKED = Duration.ofSeconds(30);

  static List<Integer> keys(Cluster cluster) throws SQLException {
    return List.of(cluster.keyOn(1), cluster.keyOn(0), cluster.keyOn(2), cluster.keyOn(3));
  }

  @OnEachBackend
  void eachIsForbiddenFromTheBackendsOwnLevelOn(Twin twin) throws Exception {
    Cluster cluster = twin.cluster();
    twin.execute(Interleaving.TABLE);
    List<Integer> keys = keys(cluster);
    List<Client> sherd =
        List.of(cluster.connect(), cluster.connectAsAnotherJvm(), cluster.connect());
    List<Client> plain = new ArrayList<>();
    while (plain.size() < 3) {
      plain.add(
          cluster.open(
              twin.plainUrl() + twin.backend().pick("?journal_mode=wal", "", ""),
              new Properties()));
    }
    for (Anomaly anomaly : Anomaly.values()) {
      Level weakest = anomaly.forbiddenAt(twin.backend());
      for (Level level : Level.of(twin.backend())) {
        boolean allowed = level.compareTo(weakest) < 0;
        Duration patience = allowed ? NEVER_BLOCKED : BLOCKED;
        assertThat(anomaly.occurs(sherd, keys, level, patience))
            .as("%s at %s", anomaly, level)
            .isEqualTo(allowed);
        if (allowed || level == weakest) {
          assertThat(anomaly.occurs(plain, keys, level, patience))
              .as("%s at %s on one database", anomaly, level)
              .isEqualTo(allowed);
        }
      }
    }

    twin.sherd().execute("DELETE FROM cells");
    twin.plain().execute("DELETE FROM cells");
  }

  @OnEachBackend
  void underShardVisibilityATransactionHasNoCommonSnapshot(Cluster cluster) throws Exception {
    cluster.with("sherd.visibility", "shard").sherd().execute(Interleaving.TABLE);
    Level level = cluster.backend() == Backend.SQLITE ? Level.SERIALIZABLE : Level.REPEATABLE_READ;
    List<Client> clients = List.of(cluster.connect(), cluster.connect(), cluster.connect());
    assertThat(Anomaly.READ_SKEW.occurs(clients, keys(cluster), level, NEVER_BLOCKED)).isTrue();
  }
}
