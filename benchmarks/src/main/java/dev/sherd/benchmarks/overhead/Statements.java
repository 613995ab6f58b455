package dev.sherd.benchmarks.overhead;

import dev.sherd.benchmarks.Turns;
import java.io.IOException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** One scenario through one contender. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH fills the fields.
public class Statements {
  @Param public Scenario scenario;
  @Param public Contender contender;

  private @Nullable Client client;
  private Turns.Work work;

  /**
   * ShardingSphere keeps every closed statement until its connection closes, so it gets a new one.
   */
  @Setup(Level.Iteration)
  public void prepare() throws IOException, SQLException {
    Site site = Site.ofFork();
    if (scenario.writes()) {
      try (Client cleaner =
          scenario.connect(site, contender == Contender.SHERD ? contender : Contender.RAW)) {
        Writes.empty(cleaner);
      }
    }
    if (client == null) {
      client = scenario.connect(site, contender);
      work = scenario.prepare(client);
    } else if (contender == Contender.SHARDINGSPHERE) {
      client.reconnect();
      work = scenario.prepare(client);
    }
  }

  @Benchmark
  public void run() throws SQLException {
    work.run();
  }

  @TearDown
  public void close() throws SQLException {
    if (client != null) {
      client.close();
    }
  }
}
