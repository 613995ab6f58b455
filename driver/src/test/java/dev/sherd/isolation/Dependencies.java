package dev.sherd.isolation;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;

/** Which transaction must come before which in any serial order. */
final class Dependencies {
  /** The second has read or overwritten what the first wrote. */
  private final Map<Long, Set<Long>> followers = new HashMap<>();

  /** The first has read what the second then overwrote. */
  private final Map<Long, Set<Long>> missed = new HashMap<>();

  void follows(long earlier, long later) {
    add(followers, earlier, later);
  }

  void misses(long reader, long writer) {
    add(missed, reader, writer);
  }

  private static void add(Map<Long, Set<Long>> edges, long from, long to) {
    if (from != to) {
      edges.computeIfAbsent(from, first -> new HashSet<>()).add(to);
    }
  }

  boolean isAcyclic(boolean withMisses) {
    return order(withMisses) != null;
  }

  /** Each transaction's place in a topological order; null if there is a cycle. */
  private Map<Long, Integer> order(boolean withMisses) {
    List<Map<Long, Set<Long>>> kinds = withMisses ? List.of(followers, missed) : List.of(followers);
    Map<Long, Integer> waiting = new HashMap<>();
    for (Map<Long, Set<Long>> edges : kinds) {
      edges.forEach(
          (from, all) -> {
            waiting.putIfAbsent(from, 0);
            all.forEach(to -> waiting.merge(to, 1, Integer::sum));
          });
    }
    Queue<Long> ready =
        new ArrayDeque<>(waiting.keySet().stream().filter(id -> waiting.get(id) == 0).toList());
    Map<Long, Integer> places = new HashMap<>();
    while (!ready.isEmpty()) {
      long next = ready.remove();
      places.put(next, places.size());
      for (Map<Long, Set<Long>> edges : kinds) {
        edges.getOrDefault(next, Set.of()).stream()
            .filter(to -> waiting.merge(to, -1, Integer::sum) == 0)
            .forEach(ready::add);
      }
    }
    return places.size() == waiting.size() ? places : null;
  }

  /** Whether a reader has missed a writer that it depends on: a cycle with just one miss. */
  boolean hasSkew() {
    Map<Long, Integer> places = order(false);
    for (Map.Entry<Long, Set<Long>> miss : missed.entrySet()) {
      int last = places.getOrDefault(miss.getKey(), -1);
      Set<Long> reached = new HashSet<>(miss.getValue());
      Queue<Long> queue = new ArrayDeque<>(reached);
      while (!queue.isEmpty()) {
        followers.getOrDefault(queue.remove(), Set.of()).stream()
            .filter(next -> places.get(next) <= last && reached.add(next))
            .forEach(queue::add);
      }
      if (reached.contains(miss.getKey())) {
        return true;
      }
    }
    return false;
  }
}
