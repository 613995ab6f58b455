package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Jvm;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.RunningJvm;
import dev.sherd.testing.Tripwire;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Tag;

/** A JVM that dies or stops inside a commit shows no reader half of it, and holds none for ever. */
@Tag("stress")
class StalledCommitTest {
  /** A main class that commits a transfer up to a step, and says so. */
  public static final class Committer {
    private Committer() {}

    /** Takes the backend's URL, Sherd's, two keys, and the number of the commit to stop before. */
    public static void main(String[] arguments) throws Exception {
      Tripwire tripwire = new Tripwire(arguments[0]);
      Client client = new Client(null, DriverManager.getConnection(arguments[1]));
      client.connection().setAutoCommit(false);
      client.execute("UPDATE t SET n = n - 7 WHERE id = " + arguments[2]);
      client.execute("UPDATE t SET n = n + 7 WHERE id = " + arguments[3]);
      tripwire.arm(Tripwire.Step.COMMIT, Integer.parseInt(arguments[4]));
      client.connection().commit();
    }
  }

  private static RunningJvm stopBefore(int commit, Cluster cluster) throws Exception {
    RunningJvm jvm =
        Jvm.start(
            Committer.class,
            cluster.databases().url(0),
            cluster.url(),
            "" + cluster.keyOn(0),
            "" + cluster.keyOn(1),
            "" + commit);
    assertThat(jvm.receive()).isEqualTo(Tripwire.STOPPED);
    return jvm;
  }

  private static List<Long> create(Cluster cluster) throws SQLException {
    cluster.withShards(2).sherd().execute("CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)");
    cluster
        .sherd()
        .execute("INSERT INTO t VALUES (?, 0), (?, 0)", cluster.keyOn(0), cluster.keyOn(1));
    return balances(cluster);
  }

  private static List<Long> balances(Cluster cluster) throws SQLException {
    return cluster.sherd().numbers("SELECT n FROM t ORDER BY n");
  }

  @OnEachBackend
  void aReaderFinishesACommitThatWasCutOff(Cluster cluster) throws Exception {
    assertThat(create(cluster.with("sherd.recoveryInterval", "PT1H"))).containsExactly(0L, 0L);
    try (RunningJvm jvm = stopBefore(2, cluster)) {
      jvm.kill();
    }
    assertThat(balances(cluster)).containsExactly(-7L, 7L);
  }

  @OnEachBackend
  void aJvmThatStopsBeforeItDecidesLosesTheGates(Cluster cluster) throws Exception {
    create(cluster);
    try (RunningJvm jvm = stopBefore(1, cluster);
        AutoCloseable paused = jvm.pause()) {
      assertThat(balances(cluster)).containsExactly(0L, 0L);
    }
  }
}
