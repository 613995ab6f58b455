package dev.sherd.isolation;

import dev.sherd.testing.Backend;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;

/**
 * Checks what transactions have told of their appends and reads, in the manner of Jepsen's
 * list-append test. A list's order shows which writer came after which, and a read shows which it
 * saw. That gives Adya's graph of dependencies, in which each level forbids some cycles.
 */
final class History {
  static final long SEED = Long.getLong("sherd.test.seed", 20260328);

  private final Map<Long, Transaction> told = new ConcurrentHashMap<>();
  private final Set<Long> acknowledged = ConcurrentHashMap.newKeySet();
  private final Set<Long> rejected = ConcurrentHashMap.newKeySet();
  private final Map<String, Integer> errors = new ConcurrentSkipListMap<>();
  private final Map<String, Integer> anomalies = new TreeMap<>();

  /** One statement: an append of one value, or a read of several lists. */
  private record Step(boolean appends, Map<Long, List<Long>> lists) {}

  private record Transaction(long id, Level level, List<Step> steps, boolean missedRows) {
    Stream<Step> appends() {
      return steps.stream().filter(Step::appends);
    }

    /** The last value that it appended to the list; null if none. */
    Long lastIn(long key) {
      return appends()
          .filter(step -> step.lists.containsKey(key))
          .map(step -> step.lists.get(key).get(0))
          .reduce(null, (a, b) -> b);
    }
  }

  /** Takes a line of an {@link Appender}'s, from any thread. */
  void hear(String line) {
    String[] words = line.split(" ", -1);
    long id = Long.parseLong(words[1]);
    switch (words[0]) {
      case "yes" -> acknowledged.add(id);
      case "no" -> {
        rejected.add(id);
        errors.merge(words[2], 1, Integer::sum);
      }
      default ->
          told.put(
              id,
              new Transaction(
                  id,
                  Level.valueOf(words[2]),
                  Stream.of(words)
                      .skip(3)
                      .filter(word -> word.contains(":"))
                      .map(History::step)
                      .toList(),
                  line.contains("missing")));
    }
  }

  private static Step step(String word) {
    Map<Long, List<Long>> lists = new HashMap<>();
    for (String list : word.substring(2).split(";", -1)) {
      String[] parts = list.split("=", -1);
      lists.put(Long.valueOf(parts[0]), values(parts[1]));
    }
    return new Step(word.startsWith("a"), lists);
  }

  static List<Long> values(String items) {
    return Stream.of(items.split(",", -1))
        .filter(item -> !item.isEmpty())
        .map(Long::valueOf)
        .toList();
  }

  private static long writer(long value) {
    return value / 10;
  }

  int acknowledged(Level level) {
    return (int) acknowledged.stream().filter(id -> told.get(id).level == level).count();
  }

  Map<String, Integer> errors() {
    return errors;
  }

  /** How often each anomaly has been found so far. */
  Map<String, Integer> anomalies() {
    return anomalies;
  }

  /**
   * Looks for the anomalies that the backend forbids at one level.
   *
   * @param lists as they are at the end
   */
  void check(Backend backend, Level level, Map<Long, List<Long>> lists) {
    Set<Long> committed = new HashSet<>();
    lists.values().forEach(list -> list.forEach(value -> committed.add(writer(value))));
    acknowledged.stream().filter(id -> told.get(id).level == level).forEach(committed::add);
    Dependencies graph = new Dependencies();
    for (List<Long> list : lists.values()) {
      note(level, "a value twice", Set.copyOf(list).size() < list.size());
      for (int i = 1; i < list.size(); i++) {
        graph.follows(writer(list.get(i - 1)), writer(list.get(i)));
      }
    }
    // InnoDB's writes find rows that are newer than the snapshot, unless every read locks.
    boolean writesInSnapshot = !backend.isMySqlFamily() || level == Level.SERIALIZABLE;
    for (long id : committed) {
      Transaction each = told.get(id);
      note(level, "G1a, an aborted write", each == null || rejected.contains(id));
      if (each != null) {
        note(level, "a missing row", each.missedRows);
        boolean consistent =
            level == Level.READ_COMMITTED || writesInSnapshot || each.appends().findAny().isEmpty();
        checkSteps(each, lists, graph, consistent);
      }
    }
    boolean acyclic = graph.isAcyclic(false);
    note(level, "G0 or G1c, a cycle of writes and reads", !acyclic);
    note(
        level,
        "G-single, a read skew",
        acyclic && level != Level.READ_COMMITTED && graph.hasSkew());
    note(level, "G2, a write skew", level == Level.SERIALIZABLE && !graph.isAcyclic(true));
  }

  /** With {@code consistent}, whatever it has met of a transaction obliges it to see the rest. */
  private void checkSteps(
      Transaction own, Map<Long, List<Long>> lists, Dependencies graph, boolean consistent) {
    Set<Long> met = new HashSet<>();
    for (Step step : own.steps) {
      Set<Long> before = Set.copyOf(met);
      for (Map.Entry<Long, List<Long>> read : step.lists.entrySet()) {
        List<Long> whole = lists.getOrDefault(read.getKey(), List.of());
        List<Long> seen = read.getValue();
        if (step.appends) {
          note(own.level, "a lost write", !whole.contains(seen.get(0)));
          seen = whole.subList(0, Math.max(0, whole.indexOf(seen.get(0))));
        } else if (seen.size() > whole.size() || !whole.subList(0, seen.size()).equals(seen)) {
          note(own.level, "a list that never was", true);
          continue;
        } else {
          checkRead(own, read.getKey(), seen, whole, graph, consistent);
        }
        seen.stream().map(History::writer).filter(id -> id != own.id).forEach(met::add);
      }
      for (long id : consistent && !step.appends ? met : Set.<Long>of()) {
        for (Map.Entry<Long, List<Long>> read : step.lists.entrySet()) {
          Long value = told.containsKey(id) ? told.get(id).lastIn(read.getKey()) : null;
          note(
              own.level,
              before.contains(id)
                  ? "OTV, a commit that was met and then missed"
                  : "half a commit in one statement",
              value != null && !read.getValue().contains(value));
        }
      }
    }
  }

  private void checkRead(
      Transaction own,
      long key,
      List<Long> seen,
      List<Long> whole,
      Dependencies graph,
      boolean consistent) {
    if (!seen.isEmpty()) {
      long last = seen.get(seen.size() - 1);
      Transaction writer = told.get(writer(last));
      note(
          own.level,
          "G1b, an intermediate write",
          writer != null && writer.id != own.id && writer.lastIn(key) != last);
      graph.follows(writer(last), own.id);
    }
    if (seen.size() < whole.size() && consistent) {
      graph.misses(own.id, writer(whole.get(seen.size())));
    }
  }

  private void note(Level level, String anomaly, boolean found) {
    if (found) {
      anomalies.merge(level + ": " + anomaly, 1, Integer::sum);
    }
  }
}
