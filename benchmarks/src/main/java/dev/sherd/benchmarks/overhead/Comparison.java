package dev.sherd.benchmarks.overhead;

import static java.util.Objects.requireNonNull;

import java.util.Map;

/** One scenario's figures on one backend. */
record Comparison(Scenario scenario, String backend, Map<Contender, Pairs> runs) {
  static final String HEADER =
      """
      | Scenario | Backend | Raw | Sherd | Quartiles | Target | More garbage | ShardingSphere | More garbage |
      |---|---|---|---|---|---|---|---|---|
      """;

  /** What Sherd aims to add at most to a reused point select. */
  private static final int MOST_BYTES = 200;

  Pairs of(Contender contender) {
    return requireNonNull(runs.get(contender));
  }

  boolean misses() {
    return scenario.target > 0 && of(Contender.SHERD).ratio() > scenario.target;
  }

  String row() {
    Pairs sherd = of(Contender.SHERD);
    boolean counted = scenario == Scenario.REUSED;
    return String.join(
        " | ",
        "| " + scenario.title,
        backend,
        sherd.raw().time(),
        ratio(Contender.SHERD) + mark(misses()),
        Score.format("%.2f", sherd.ratio(25)) + Score.format(" to %.2f", sherd.ratio(75)),
        (scenario.target > 0 ? Score.format("%.2f", scenario.target) : "")
            + (counted ? ", " + Score.size(MOST_BYTES) : ""),
        garbage(Contender.SHERD) + mark(counted && sherd.moreBytes() > MOST_BYTES),
        ratio(Contender.SHARDINGSPHERE),
        garbage(Contender.SHARDINGSPHERE) + " |\n");
  }

  /** A line on what threads give the raw driver, if that was measured. */
  String floor() {
    return runs.containsKey(Contender.THREADED)
        ? "%s on %s, the raw driver on threads: %s\n"
            .formatted(scenario.title, backend, ratio(Contender.THREADED))
        : "";
  }

  private static String mark(boolean miss) {
    return miss ? " **miss**" : "";
  }

  private String ratio(Contender contender) {
    return runs.containsKey(contender) ? Score.format("%.2f", of(contender).ratio()) : "";
  }

  private String garbage(Contender contender) {
    return runs.containsKey(contender) && scenario != Scenario.START
        ? Score.size(of(contender).moreBytes())
        : "";
  }
}
