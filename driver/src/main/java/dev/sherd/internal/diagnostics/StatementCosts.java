package dev.sherd.internal.diagnostics;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** What each shape of statement has cost in this JVM. Thread-safe. */
public final class StatementCosts {
  private static final int MOST_SHAPES = 2000;
  private static final int LONGEST_TEXT = 4000;

  private final Map<String, Tally> tallies = new ConcurrentHashMap<>();

  /**
   * The runs of one shape.
   *
   * @param step the costliest that any has taken
   * @param visits the sum of the shards that each has used
   */
  public record Cost(
      String text,
      PlanStep step,
      long calls,
      long nanos,
      long mostNanos,
      long visits,
      int mostShards) {
    private Cost plus(Cost other) {
      return new Cost(
          text,
          step.compareTo(other.step) > 0 ? step : other.step,
          calls + other.calls,
          nanos + other.nanos,
          Math.max(mostNanos, other.mostNanos),
          visits + other.visits,
          Math.max(mostShards, other.mostShards));
    }
  }

  /** Changed in place, since every statement does that. */
  private static final class Tally {
    private final String text;
    private PlanStep step = PlanStep.OTHER;
    private long calls;
    private long nanos;
    private long mostNanos;
    private long visits;
    private int mostShards;

    Tally(String text) {
      this.text = text;
    }

    synchronized void add(PlanStep taken, int shards, long took) {
      step = taken.compareTo(step) > 0 ? taken : step;
      calls++;
      nanos += took;
      mostNanos = Math.max(mostNanos, took);
      visits += shards;
      mostShards = Math.max(mostShards, shards);
    }

    synchronized Cost cost() {
      return new Cost(text, step, calls, nanos, mostNanos, visits, mostShards);
    }
  }

  void add(String sql, UnaryOperator<String> withoutValues, PlanStep step, int shards, long nanos) {
    String key = sql.length() > LONGEST_TEXT ? sql.substring(0, LONGEST_TEXT) : sql;
    Tally tally = tallies.get(key);
    if (tally == null) {
      makeRoom();
      tally = tallies.computeIfAbsent(key, first -> new Tally(withoutValues.apply(sql)));
    }
    tally.add(step, shards, nanos);
  }

  /** Forgets the cheaper half. */
  private synchronized void makeRoom() {
    if (tallies.size() >= MOST_SHAPES) {
      tallies.entrySet().stream()
          .map(each -> Map.entry(each.getKey(), each.getValue().cost().nanos))
          .sorted(Map.Entry.comparingByValue())
          .limit(MOST_SHAPES / 2)
          .forEach(each -> tallies.remove(each.getKey()));
    }
  }

  /** The costliest first. Texts that differ only in their values count as one. */
  public List<Cost> all() {
    return tallies.values().stream()
        .map(Tally::cost)
        .filter(cost -> cost.calls > 0)
        .collect(Collectors.toMap(Cost::text, cost -> cost, Cost::plus))
        .values()
        .stream()
        .sorted(Comparator.comparingLong(Cost::nanos).reversed())
        .toList();
  }
}
