package dev.sherd.benchmarks.application;

import com.zaxxer.hikari.HikariDataSource;
import dev.sherd.benchmarks.Turns;
import dev.sherd.internal.advisor.Advisor;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * Times each {@link Framework} on one database, on four shards with no rules, and on four shards
 * with the rules that the advisor gives for that database. The floor is the layout with no rules,
 * routed {@link ByHand}.
 *
 * <p>Properties: {@code server.url}, {@code runs}, and {@code only}, which picks by name.
 */
public final class Frameworks {
  private static final int REPETITIONS = 100;
  private static final Duration WARM_UP = Duration.ofSeconds(60);

  private Frameworks() {}

  public static void main(String[] args) throws Exception {
    System.out.println(
        "| Framework | One database | No rules | By hand | Advised | Round trips, one database | No rules | Advised |");
    try (Server server = new Server()) {
      for (Framework framework : Framework.values()) {
        if (Server.picks(framework.name())) {
          measure(framework, server);
        }
      }
    }
    // The frameworks' threads would keep the JVM alive.
    System.exit(0);
  }

  private static void measure(Framework framework, Server server) throws Exception {
    String url = server.create(1).get(0);
    Turns.Work plain = framework.start(pool(url));
    var unused = Turns.medians(List.of(plain), REPETITIONS, 1);
    String rules = Advisor.advise(url, new Properties());
    List<Turns.Work> contenders =
        List.of(
            plain,
            framework.start(pool(server.cluster(server.create(4), ""))),
            byHand(framework, server),
            framework.start(pool(server.cluster(server.create(4), rules))));
    // Until the compiler is done, it takes one of the cores.
    for (long end = System.nanoTime() + WARM_UP.toNanos(); System.nanoTime() < end; ) {
      unused = Turns.medians(contenders, REPETITIONS / 10, 1);
    }
    server.analyze();
    double[] micros = Turns.medians(contenders, REPETITIONS, Integer.getInteger("runs", 3));
    System.out.printf(
        Locale.ROOT,
        "| %s | %.1f ms | %.2f | %.2f | %.2f | %.0f | %.0f | %.0f |%n",
        framework,
        micros[0] / 1000,
        micros[1] / micros[0],
        micros[2] / micros[0],
        micros[3] / micros[0],
        roundTrips(framework, server, null),
        roundTrips(framework, server, ""),
        roundTrips(framework, server, rules));
  }

  /** Sherd makes the tables. */
  private static Turns.Work byHand(Framework framework, Server server) throws Exception {
    List<String> shards = server.create(4);
    String sherd = server.cluster(shards, "");
    try (HikariDataSource pool = pool(sherd)) {
      framework.createTables(pool);
    }
    return framework.start(pool(ByHand.url(sherd, shards)), true);
  }

  /** For one piece of work: on four shards with these rules, or with null on one database. */
  private static double roundTrips(Framework framework, Server server, @Nullable String rules)
      throws Exception {
    List<String> urls = server.create(rules == null ? 1 : 4);
    try (Relay relay = new Relay(urls.get(0), Duration.ZERO)) {
      List<String> relayed = urls.stream().map(url -> Server.through(relay, url)).toList();
      try (HikariDataSource pool =
          pool(rules == null ? relayed.get(0) : server.cluster(relayed, rules))) {
        List<Turns.Work> work = List.of(framework.start(pool));
        var unused = Turns.medians(work, REPETITIONS / 10, 1);
        long before = relay.roundTrips();
        for (int i = 0; i < REPETITIONS; i++) {
          work.get(0).run();
        }
        return (relay.roundTrips() - before) / (double) REPETITIONS;
      }
    }
  }

  private static HikariDataSource pool(String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setMaximumPoolSize(4);
    return pool;
  }
}
