package dev.sherd.benchmarks.overhead;

import static java.util.Objects.requireNonNull;

import java.util.Map;

/** One scenario's scores on one backend. */
record Comparison(Scenario scenario, String backend, Map<Contender, Score> scores) {
  static final String HEADER =
      """
      | Scenario | Backend | Raw | Sherd | Target | More garbage | ShardingSphere | More garbage |
      |---|---|---|---|---|---|---|---|
      """;

  private Score raw() {
    return requireNonNull(scores.get(Contender.RAW));
  }

  double ratio(Contender contender) {
    return Math.round(100 * requireNonNull(scores.get(contender)).micros() / raw().micros())
        / 100.0;
  }

  boolean misses() {
    return scenario.target > 0 && ratio(Contender.SHERD) > scenario.target;
  }

  String row() {
    return String.join(
        " | ",
        "| " + scenario.title,
        backend,
        raw().time(),
        shownRatio(Contender.SHERD) + (misses() ? " **miss**" : ""),
        scenario.target > 0 ? Score.format("%.2f", scenario.target) : "",
        garbage(Contender.SHERD),
        shownRatio(Contender.SHARDINGSPHERE),
        garbage(Contender.SHARDINGSPHERE) + " |\n");
  }

  private String shownRatio(Contender contender) {
    return scores.containsKey(contender) ? Score.format("%.2f", ratio(contender)) : "";
  }

  private String garbage(Contender contender) {
    Score score = scores.get(contender);
    return score == null || scenario == Scenario.START
        ? ""
        : Score.size(score.bytes() - raw().bytes());
  }
}
