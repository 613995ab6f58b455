package dev.sherd.internal.transaction.deadlock;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.LockWaits;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.metadata.CatalogCache;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.pool.ShardTask;
import dev.sherd.keygen.UuidKeys;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/**
 * Ends the deadlocks that pass through several connections of one transaction, which no server can
 * see. While one of this JVM's calls is slow, it joins the servers' waits into a {@link WaitGraph}.
 *
 * <p>The servers are not read at one moment, so a cycle counts only if a second look shows it
 * unchanged, with every member's JVM still vouching for it. Each JVM cancels only its own victims.
 */
public final class DeadlockDetector {
  /** All JVMs look at the same moments, so that InnoDB's cache gets the 100 ms of rest it needs. */
  private static final long TICK_MILLIS = 125;

  private static final Duration SLOW = Duration.ofMillis(20);

  /** A wait that has outlasted this many looks is given only every other one. */
  private static final int EAGER_LOOKS = 8;

  private final ConnectionPool pool;
  private final Workers workers;
  private final CatalogCache cache;
  private final LockWaits server;
  private final WaiterTable table;
  private final Duration timeout;
  private final FailureLog failures = new FailureLog(DeadlockDetector.class, "look for deadlocks");
  private volatile boolean seesWaits;

  // Only the thread of the current look uses these.
  private final Map<ConnectionPool.SlowCall, Waiter> own = new HashMap<>();
  private final Map<String, Set<Integer>> published = new HashMap<>();
  private final Map<Set<WaitGraph.Edge>, Suspect> suspects = new HashMap<>();
  private Map<Integer, String> lastStamps = Map.of();

  /** A deadlock as it was first seen. */
  private record Suspect(WaitGraph.Deadlock deadlock, Map<Integer, String> stamps) {}

  /** What one round of the shards has shown. */
  private static final class Look {
    final Map<Integer, String> stamps = new HashMap<>();
    final Map<String, Waiter> waiters = new HashMap<>();
    final Set<WaitGraph.Edge> edges = new LinkedHashSet<>();
  }

  /**
   * Starts nothing yet.
   *
   * @param timeout how long a wait must have lasted before an uncertain blocker counts
   */
  public DeadlockDetector(
      ConnectionPool pool, Workers workers, CatalogCache cache, Backend backend, Duration timeout) {
    ServerCommits commits = requireNonNull(backend.serverCommits());
    this.pool = pool;
    this.workers = workers;
    this.cache = cache;
    this.server = commits.waits();
    this.table = new WaiterTable(backend.storage(), commits);
    this.timeout = timeout;
  }

  /** False if this user may not see the servers' waits, so that timeouts must end deadlocks. */
  public boolean seesWaits() {
    return seesWaits;
  }

  /** Starts looking, if every shard that can be reached lets this user do so. */
  public void start() throws SQLException {
    int[] shards = Arrays.stream(cache.shards()).filter(pool::isUp).toArray();
    AtomicBoolean allowed = new AtomicBoolean(true);
    workers.runAll(
        shards.length,
        i -> {
          try {
            allowed.compareAndSet(true, pool.use(shards[i], this::isAllowed));
          } catch (SQLException e) {
            allowed.compareAndSet(true, Failure.kindOf(e).isOutage());
          }
        });
    seesWaits = allowed.get();
    if (seesWaits) {
      lookAfter(1);
    }
  }

  private boolean isAllowed(ShardConnection shard) throws SQLException {
    table.remove(shard, "");
    return shard.call(server::areVisible);
  }

  private void lookAfter(int ticks) {
    Duration delay =
        Duration.ofMillis(ticks * TICK_MILLIS - System.currentTimeMillis() % TICK_MILLIS + 1);
    var unused =
        workers.startAfter(
            delay,
            () -> {
              int next = 1;
              try {
                next = tick();
              } finally {
                lookAfter(next);
              }
            });
  }

  /** Returns how many ticks to wait before the next. */
  private int tick() {
    List<ConnectionPool.SlowCall> slow = pool.slowCalls(SLOW);
    own.keySet().retainAll(slow);
    long now = System.currentTimeMillis();
    for (ConnectionPool.SlowCall call : slow) {
      Waiter known = own.get(call);
      own.put(
          call,
          known != null
              ? new Waiter(known.id(), known.connections(), known.since(), now)
              : new Waiter(
                  UuidKeys.next(),
                  call.connections().stream().map(Waiter.Member::of).collect(Collectors.toSet()),
                  now - (System.nanoTime() - call.since()) / 1_000_000,
                  now));
    }
    withdraw();
    if (own.isEmpty()) {
      suspects.clear();
      return 1;
    }
    Look look = look(now);
    judge(look);
    boolean cached = look.stamps.entrySet().stream().anyMatch(lastStamps.entrySet()::contains);
    lastStamps = look.stamps;
    if (cached) {
      // Some JVM's clock is off. Standing back at random gives the cache its rest.
      return 1 + ThreadLocalRandom.current().nextInt(3);
    }
    boolean eager =
        !suspects.isEmpty()
            || own.values().stream()
                .anyMatch(each -> now - each.since() < EAGER_LOOKS * TICK_MILLIS);
    return eager ? 1 : 2;
  }

  private void withdraw() {
    Set<String> live = own.values().stream().map(Waiter::id).collect(Collectors.toSet());
    for (String id : List.copyOf(published.keySet())) {
      if (!live.contains(id)) {
        for (int shard : requireNonNull(published.remove(id))) {
          on(shard, connection -> table.remove(connection, id));
        }
      }
    }
  }

  /** Reads the shards of this JVM's waiters, and those of every waiter that it meets there. */
  private Look look(long now) {
    Look look = new Look();
    own.values().forEach(waiter -> look.waiters.put(waiter.id(), waiter));
    Set<Integer> visited = new HashSet<>();
    while (true) {
      List<Integer> next =
          look.waiters.values().stream()
              .flatMap(waiter -> waiter.connections().stream())
              .map(Waiter.Member::shard)
              .filter(shard -> cache.ring().has(shard) && visited.add(shard))
              .toList();
      if (next.isEmpty()) {
        return look;
      }
      Jdbc.discard(
          () -> workers.runAll(next.size(), i -> on(next.get(i), shard -> read(shard, look, now))));
    }
  }

  private void read(ShardConnection connection, Look look, long now) throws SQLException {
    int shard = connection.shard();
    LockWaits.View view = connection.call(server::read);
    Set<WaitGraph.Edge> edges = new LinkedHashSet<>();
    Set<Waiter> waiting = new HashSet<>();
    for (LockWaits.Wait wait : view.waits()) {
      Waiter.Member member = new Waiter.Member(shard, wait.waiter());
      own.values().stream()
          .filter(each -> each.connections().contains(member))
          .forEach(waiting::add);
    }
    for (Waiter waiter : waiting) {
      synchronized (look) {
        published.computeIfAbsent(waiter.id(), first -> new HashSet<>()).add(shard);
      }
      table.put(connection, waiter);
    }
    List<Waiter> waiters = view.waits().isEmpty() ? List.of() : table.read(connection);
    for (LockWaits.Wait wait : view.waits()) {
      Waiter.Member member = new Waiter.Member(shard, wait.waiter());
      if (wait.certain()
          || waiters.stream()
              .anyMatch(
                  each ->
                      each.connections().contains(member)
                          && now - each.since() > timeout.toMillis())) {
        edges.add(new WaitGraph.Edge(member, new Waiter.Member(shard, wait.blocker())));
      }
    }
    synchronized (look) {
      look.stamps.put(shard, view.stamp());
      look.edges.addAll(edges);
      waiters.stream()
          .filter(
              each ->
                  each.connections().stream()
                      .anyMatch(
                          member ->
                              member.shard() == shard
                                  && view.waits().stream()
                                      .anyMatch(wait -> wait.waiter() == member.id())))
          .forEach(each -> look.waiters.putIfAbsent(each.id(), each));
    }
  }

  private void judge(Look look) {
    Map<Set<WaitGraph.Edge>, Suspect> earlier = Map.copyOf(suspects);
    suspects.clear();
    for (WaitGraph.Deadlock deadlock :
        new WaitGraph(look.waiters.values(), look.edges).deadlocks()) {
      Set<WaitGraph.Edge> cycle = Set.copyOf(deadlock.cycle());
      Suspect first = earlier.get(cycle);
      if (first == null || !ids(first.deadlock).equals(ids(deadlock))) {
        suspects.put(cycle, new Suspect(deadlock, look.stamps));
      } else if (isConfirmed(first, deadlock, look)) {
        cancel(deadlock.victim(), look);
      } else {
        suspects.put(cycle, first);
      }
    }
  }

  private static Set<String> ids(WaitGraph.Deadlock deadlock) {
    return deadlock.members().stream().map(Waiter::id).collect(Collectors.toSet());
  }

  /** Whether nothing in the second look is only a repeat of what the first one was told. */
  private static boolean isConfirmed(Suspect first, WaitGraph.Deadlock again, Look look) {
    return again.members().stream().noneMatch(first.deadlock.members()::contains)
        && again.cycle().stream()
            .map(edge -> edge.waiter().shard())
            .noneMatch(shard -> Objects.equals(first.stamps.get(shard), look.stamps.get(shard)));
  }

  /** A statement may wait on several shards at once, and ends only when all its waits have. */
  private void cancel(Waiter victim, Look look) {
    for (ConnectionPool.SlowCall call : pool.slowCalls(SLOW)) {
      if (victim.equals(own.get(call))) {
        for (ShardConnection connection : call.connections()) {
          Waiter.Member member = Waiter.Member.of(connection);
          if (look.edges.stream().anyMatch(edge -> edge.waiter().equals(member))) {
            connection.deadlocks().markVictim();
            on(
                member.shard(),
                shard -> shard.run(physical -> server.cancel(physical, member.id())));
          }
        }
      }
    }
  }

  private void on(int shard, ShardTask task) {
    if (pool.isUp(shard)) {
      failures.attempt(
          () ->
              pool.use(
                  shard,
                  connection -> {
                    connection.deadlocks().markYielding();
                    task.on(connection);
                    return true;
                  }));
    }
  }
}
