package dev.sherd.benchmarks.overhead;

import static java.util.Objects.requireNonNull;

import dev.sherd.benchmarks.Turns;
import java.io.IOException;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.Map;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * One scenario through the raw driver and a contender. They take the iterations in turn, the raw
 * driver first, so that a slow spell of the machine hits them alike.
 */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH fills the fields.
public class Statements {
  /** Few turns follow an emptied table or a new connection, so the median is none of those. */
  private static final int TURNS_AT_A_STRETCH = 10;

  @Param public Scenario scenario;
  @Param public Contender contender;

  private final Map<Contender, Client> clients = new EnumMap<>(Contender.class);
  private final Map<Contender, Turns.Work> works = new EnumMap<>(Contender.class);
  private int iteration;
  private Turns.Work work;

  @Setup(Level.Iteration)
  public void prepare() throws IOException, SQLException {
    Site site = Site.ofFork();
    boolean afresh = iteration / 2 % TURNS_AT_A_STRETCH == 0;
    Contender next = iteration++ % 2 == 0 && !scenario.onlyPlans() ? Contender.RAW : contender;
    if (afresh && scenario.writes()) {
      try (Client cleaner =
          scenario.connect(site, next == Contender.SHERD ? next : Contender.RAW)) {
        Writes.empty(cleaner);
      }
    }
    Client client = clients.get(next);
    if (client == null) {
      client = scenario.connect(site, next);
      clients.put(next, client);
      works.put(next, scenario.prepare(client));
    } else if (afresh && next == Contender.SHARDINGSPHERE) {
      // It keeps every closed statement until its connection closes.
      client.reconnect();
      works.put(next, scenario.prepare(client));
    }
    work = requireNonNull(works.get(next));
  }

  @Benchmark
  public void run() throws SQLException {
    work.run();
  }

  @TearDown
  public void close() throws SQLException {
    for (Client client : clients.values()) {
      client.close();
    }
  }
}
