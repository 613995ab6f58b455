package dev.sherd.internal.transaction.deadlock;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The servers' waits, joined into one graph. A node is a {@link Waiter}, or else a connection that
 * belongs to none.
 */
final class WaitGraph {
  private static final Comparator<Waiter> AGE =
      Comparator.comparingLong(Waiter::since).thenComparing(Waiter::id);

  private final List<Waiter> waiters;
  private final Map<Waiter.Member, Waiter> owners = new HashMap<>();
  private final Map<Object, List<Edge>> edges = new HashMap<>();

  /** One connection waits for another on the same shard. */
  record Edge(Waiter.Member waiter, Waiter.Member blocker) {}

  /** A cycle, and the transaction that is to give way. */
  record Deadlock(Waiter victim, List<Edge> cycle, List<Waiter> members) {}

  /** Where two waiters name one connection, the later one's word counts. */
  WaitGraph(Collection<Waiter> waiters, Collection<Edge> waits) {
    this.waiters = waiters.stream().sorted(AGE).toList();
    this.waiters.forEach(
        waiter -> waiter.connections().forEach(member -> owners.put(member, waiter)));
    waits.forEach(
        edge -> edges.computeIfAbsent(node(edge.waiter), first -> new ArrayList<>()).add(edge));
  }

  private Object node(Waiter.Member member) {
    Waiter owner = owners.get(member);
    return owner != null ? owner : member;
  }

  /**
   * Every JVM gets the same answer from the same graph. The shortest cycle goes first, since a
   * longer one may only add a bystander who queues for one of its locks. Its latest waiter is the
   * victim.
   */
  List<Deadlock> deadlocks() {
    List<Deadlock> found = new ArrayList<>();
    Set<Object> gone = new HashSet<>();
    while (true) {
      List<Edge> shortest = null;
      for (Waiter waiter : waiters) {
        List<Edge> cycle = gone.contains(waiter) ? null : cycleThrough(waiter, gone);
        if (cycle != null && (shortest == null || cycle.size() < shortest.size())) {
          shortest = cycle;
        }
      }
      if (shortest == null) {
        return found;
      }
      List<Waiter> members =
          shortest.stream().map(edge -> owners.get(edge.waiter)).filter(Objects::nonNull).toList();
      Waiter victim = Collections.max(members, AGE);
      gone.add(victim);
      if (!isOneServersOwn(shortest)) {
        found.add(new Deadlock(victim, shortest, members));
      }
    }
  }

  /** Such a server ends it by itself, and a second victim would be one too many. */
  private static boolean isOneServersOwn(List<Edge> cycle) {
    return cycle.stream()
        .map(Edge::blocker)
        .allMatch(cycle.stream().map(Edge::waiter).toList()::contains);
  }

  /** A breadth-first search. */
  private @Nullable List<Edge> cycleThrough(Waiter start, Set<Object> gone) {
    Map<Object, Edge> reachedBy = new HashMap<>();
    Queue<Object> queue = new ArrayDeque<>(List.of(start));
    while (!queue.isEmpty() && !reachedBy.containsKey(start)) {
      for (Edge edge : edges.getOrDefault(queue.remove(), List.of())) {
        Object next = node(edge.blocker);
        if (!gone.contains(next) && reachedBy.putIfAbsent(next, edge) == null) {
          queue.add(next);
        }
      }
    }
    List<Edge> cycle = new ArrayList<>();
    for (Edge edge = reachedBy.get(start); edge != null; ) {
      cycle.add(edge);
      edge = node(edge.waiter).equals(start) ? null : reachedBy.get(node(edge.waiter));
    }
    return cycle.isEmpty() ? null : cycle;
  }
}
