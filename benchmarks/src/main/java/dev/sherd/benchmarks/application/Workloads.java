package dev.sherd.benchmarks.application;

import dev.sherd.internal.advisor.Advisor;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Properties;
import java.util.stream.Stream;

/**
 * Runs BenchBase's workloads on one database, on Sherd, and on Sherd's tables routed by hand.
 *
 * <p>Properties: {@code folder}, where BenchBase was built; {@code server.url}; {@code runs}, the
 * number of turns; and {@code only}, which picks scenarios by name.
 */
@SuppressWarnings("try") // An idle connection keeps the cluster open from turn to turn.
public final class Workloads {
  private static final int TERMINALS = 4;
  private static final int TURN_SECONDS = 4;
  private static final int WARM_UP_ROUNDS = 4;

  /** The advisor is asked about the one database, once that is loaded. */
  private record Scenario(String name, BenchBase.Workload workload, int shards, boolean advised) {}

  private static final BenchBase.Workload YCSB = new BenchBase.Workload("ycsb", 100, TERMINALS);
  private static final BenchBase.Workload BANK =
      new BenchBase.Workload("smallbank", 0.1, TERMINALS);
  private static final List<Scenario> SCENARIOS =
      List.of(
          new Scenario("YCSB, one shard", YCSB, 1, false),
          new Scenario("SmallBank, one shard", BANK, 1, false),
          new Scenario("YCSB, no rules", YCSB, 4, false),
          new Scenario("SmallBank, no rules", BANK, 4, false),
          new Scenario("TATP, no rules", new BenchBase.Workload("tatp", 1, TERMINALS), 4, false),
          new Scenario("TPC-C, advised", new BenchBase.Workload("tpcc", 4, TERMINALS), 4, true),
          new Scenario("TPC-C, no rules", new BenchBase.Workload("tpcc", 2, TERMINALS), 4, false));

  private final Server server;
  private final Scenario scenario;
  private final BenchBase benchBase;
  private long failures;

  private Workloads(Server server, Scenario scenario) {
    this.server = server;
    this.scenario = scenario;
    this.benchBase = new BenchBase(Path.of(System.getProperty("folder", "")), server.folder());
  }

  public static void main(String[] args) throws Exception {
    System.out.println(
        "| Scenario | One database, a second | Sherd | Range | By hand | Round trips, one database | Sherd | Loading | By hand | Failed |");
    for (Scenario scenario : SCENARIOS) {
      if (Server.picks(scenario.name)) {
        try (Server server = new Server()) {
          new Workloads(server, scenario).run();
        }
      }
    }
  }

  private void run() throws Exception {
    String plain = server.create(1).get(0);
    double plainLoad = load(plain, server.create(1).get(0));
    String rules = scenario.advised ? Advisor.advise(plain, new Properties()) : "";
    List<String> shards = server.create(scenario.shards);
    String sherd = server.cluster(shards, rules);
    try (Connection unused = DriverManager.getConnection(sherd)) {
      double load = load(sherd, server.cluster(server.create(scenario.shards), rules)) / plainLoad;
      server.analyze();
      // With no rules, TPC-C joins rows of different shards.
      boolean routable =
          scenario.shards > 1 && (scenario.advised || !scenario.workload.name().equals("tpcc"));
      String byHand = routable ? ByHand.url(sherd, shards) : null;
      double loadByHand = routable ? loadByHand(rules) / plainLoad : Double.NaN;
      warmUp(Stream.of(sherd, plain, byHand).filter(Objects::nonNull).toList());

      int runs = Integer.getInteger("runs", 3);
      double[] one = new double[runs];
      double[] ours = new double[runs];
      double[] floor = new double[runs];
      for (int i = 0; i < runs; i++) {
        ours[i] = rate(sherd, TURN_SECONDS);
        one[i] = rate(plain, TURN_SECONDS);
        floor[i] = byHand == null ? Double.NaN : rate(byHand, TURN_SECONDS) / one[i];
        ours[i] /= one[i];
      }
      Stream.of(one, ours, floor).forEach(Arrays::sort);
      try (Relay relay = new Relay(plain, Duration.ZERO)) {
        String relayed =
            server.cluster(
                shards.stream().map(shard -> Server.through(relay, shard)).toList(), rules);
        System.out.printf(
            Locale.ROOT,
            "| %s | %,.0f | %.2f | %.2f to %.2f | %.2f | %.1f | %.1f | %.1f | %.1f | %d |%n",
            scenario.name,
            one[runs / 2],
            ours[runs / 2],
            ours[0],
            ours[runs - 1],
            floor[runs / 2],
            roundTrips(relay, Server.through(relay, plain)),
            roundTrips(relay, relayed),
            load,
            loadByHand,
            failures);
      }
    }
  }

  /** Times a load, after one of at most a warehouse elsewhere has given the compiler its work. */
  private double load(String url, String spare) throws Exception {
    benchBase.create(scenario.workload, spare);
    benchBase.create(scenario.workload, url);
    return loadAfterWarmUp(url, spare);
  }

  private double loadAfterWarmUp(String url, String spare) throws Exception {
    BenchBase.Workload workload = scenario.workload;
    double scale = workload.name().equals("tpcc") ? 1 : workload.scale();
    benchBase.load(new BenchBase.Workload(workload.name(), scale, TERMINALS), spare);
    awaitCompiler();
    return benchBase.load(workload, url);
  }

  private double loadByHand(String rules) throws Exception {
    return loadAfterWarmUp(tablesForHand(rules), tablesForHand(rules));
  }

  /** Sherd makes the tables, in databases of their own. */
  private String tablesForHand(String rules) throws Exception {
    List<String> shards = server.create(scenario.shards);
    String sherd = server.cluster(shards, rules);
    benchBase.create(scenario.workload, sherd);
    return ByHand.url(sherd, shards);
  }

  /** The contenders take turns from the start, since each changes how shared code is compiled. */
  private void warmUp(List<String> urls) throws Exception {
    for (int round = 0; round < WARM_UP_ROUNDS; round++) {
      for (String url : urls) {
        rate(url, TURN_SECONDS);
        awaitCompiler();
      }
    }
  }

  /** On two busy cores the compiler falls behind, and would go on into the next turn. */
  private static void awaitCompiler() throws InterruptedException {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    long before;
    do {
      before = compiler.getTotalCompilationTime();
      Thread.sleep(300);
    } while (compiler.getTotalCompilationTime() > before + 10);
  }

  private double rate(String url, int seconds) throws Exception {
    BenchBase.Tally tally = benchBase.run(scenario.workload, url, seconds);
    failures += url.startsWith("jdbc:sherd:") ? tally.failed() : 0;
    return tally.rate();
  }

  private double roundTrips(Relay relay, String url) throws Exception {
    try (Connection unused = DriverManager.getConnection(url)) {
      long before = relay.roundTrips();
      long finished = benchBase.run(scenario.workload, url, TURN_SECONDS).finished();
      return (relay.roundTrips() - before) / (double) finished;
    }
  }
}
