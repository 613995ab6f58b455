package dev.sherd.internal.telemetry;

import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.diagnostics.Observer;
import dev.sherd.internal.diagnostics.Statistics;
import dev.sherd.internal.engine.ClusterWatch;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.replica.Replica;
import dev.sherd.internal.session.ClusterServices;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** One cluster's meters in one Micrometer registry. */
public final class Meters implements Observer, Observer.Trace {
  private final MeterRegistry registry;
  private final ClusterServices cluster;
  private final Tags tags;

  /** The meters that read the cluster, and so must go when it is closed. */
  private final List<Meter> polling = new ArrayList<>();

  private final Map<List<String>, Timer> timers = new ConcurrentHashMap<>();
  private final BitSet knownShards = new BitSet();
  private final Counter deadlocks;
  private final Counter recoveredCommits;
  private final Counter recoveredRollbacks;
  private boolean detached;

  private Meters(MeterRegistry registry, ClusterServices cluster) {
    this.registry = registry;
    this.cluster = cluster;
    this.tags = Tags.of("cluster", cluster.config().displayUrl().replaceFirst("\\?.*", ""));
    this.deadlocks =
        Counter.builder("sherd.deadlocks")
            .description("Deadlocks across shards that Sherd has ended")
            .tags(tags)
            .register(registry);
    this.recoveredCommits = recoveries("committed");
    this.recoveredRollbacks = recoveries("rolled_back");
  }

  /** The registry is a {@link MeterRegistry}, which callers need not have on their class path. */
  public static ClusterWatch watch(Object registry, Predicate<ClusterConfig> wanted) {
    MeterRegistry typed = (MeterRegistry) registry;
    return ClusterWatch.start(wanted, cluster -> new Meters(typed, cluster).attach());
  }

  private Counter recoveries(String outcome) {
    return Counter.builder("sherd.recoveries")
        .description("Shards' parts of commits that were cut off, and that this JVM has finished")
        .tags(tags)
        .tag("outcome", outcome)
        .register(registry);
  }

  private Runnable attach() {
    Statistics statistics = cluster.statistics();
    count(
        "sherd.commits.in.doubt",
        "Commits whose outcome the application could not be told",
        tags,
        Statistics::getCommitsInDoubt);
    count(
        "sherd.plan.lookups",
        "Look-ups in the cache of plans",
        tags.and("result", "hit"),
        Statistics::getPlanCacheHits);
    count(
        "sherd.plan.lookups",
        "Look-ups in the cache of plans",
        tags.and("result", "miss"),
        Statistics::getPlanCacheMisses);
    gauge(
        "sherd.pool.pending",
        "Callers that wait for a physical connection",
        tags,
        () ->
            cluster.pool().awaitingAdmission()
                + Arrays.stream(shards())
                    .map(shard -> cluster.pool().usage(shard).waiting())
                    .sum());
    for (String state : List.of("running", "failed")) {
      gauge(
          "sherd.jobs",
          "Moves and index builds of the last seven days",
          tags.and("state", state),
          () -> jobs(state));
    }
    for (Replica replica : cluster.replicas().all()) {
      Tags own =
          tags.and(
              "shard",
              Integer.toString(replica.shard()),
              "replica",
              Integer.toString(replica.number()));
      polling.add(
          TimeGauge.builder(
                  "sherd.replica.lag",
                  () ->
                      Optional.ofNullable(replica.lag())
                          .map(lag -> (double) lag.toMillis())
                          .orElse(Double.NaN),
                  TimeUnit.MILLISECONDS)
              .description("At most how far the replica is behind")
              .tags(own)
              .register(registry));
      gauge(
          "sherd.replica.usable",
          "Whether reads may go to the replica",
          own,
          () -> cluster.replicas().isUsable(replica) ? 1 : 0);
    }
    followShards();
    cluster.metadata().catalog().onNewCatalog(this::followShards);
    statistics.observers().add(this);
    return this::detach;
  }

  private int[] shards() {
    return cluster.metadata().catalog().shards();
  }

  private synchronized void followShards() {
    ConnectionPool pool = cluster.pool();
    for (int shard : shards()) {
      if (!detached && !knownShards.get(shard)) {
        knownShards.set(shard);
        Tags own = tags.and("shard", Integer.toString(shard));
        gauge(
            "sherd.pool.connections",
            "Physical connections to the shard's primary",
            own.and("state", "used"),
            () -> pool.usage(shard).used());
        gauge(
            "sherd.pool.connections",
            "Physical connections to the shard's primary",
            own.and("state", "idle"),
            () -> pool.usage(shard).idle());
        gauge(
            "sherd.shard.up",
            "Whether the shard answered when it was last tried",
            own,
            () ->
                !cluster.metadata().catalog().ring().has(shard)
                    ? Double.NaN
                    : pool.isUp(shard) ? 1 : 0);
        count(
            "sherd.shard.errors",
            "Errors that the shard has raised",
            own,
            statistics -> statistics.getShardErrors().getOrDefault(shard, 0L));
      }
    }
  }

  private double jobs(String state) {
    TimeLimits earlier = TimeLimits.background().enter();
    try {
      return (double)
          cluster.metadata().jobs().all().stream().filter(job -> job.state().equals(state)).count();
    } catch (SQLException unreachable) {
      return Double.NaN;
    } finally {
      TimeLimits.restore(earlier);
    }
  }

  private void gauge(String name, String description, Tags own, Supplier<Number> value) {
    polling.add(Gauge.builder(name, value).description(description).tags(own).register(registry));
  }

  private void count(
      String name, String description, Tags own, ToDoubleFunction<Statistics> value) {
    polling.add(
        FunctionCounter.builder(name, cluster.statistics(), value)
            .description(description)
            .tags(own)
            .register(registry));
  }

  private synchronized void detach() {
    detached = true;
    cluster.statistics().observers().remove(this);
    polling.forEach(registry::remove);
  }

  /** The key is the name, the description, and then each tag with its value. */
  private void time(long nanos, String... key) {
    timers
        .computeIfAbsent(
            List.of(key),
            first ->
                Timer.builder(key[0])
                    .description(key[1])
                    .tags(tags)
                    .tags(Arrays.copyOfRange(key, 2, key.length))
                    .register(registry))
        .record(nanos, TimeUnit.NANOSECONDS);
  }

  private static String outcome(@Nullable SQLException failure) {
    return failure == null ? "success" : "error";
  }

  @Override
  public Trace began() {
    return this;
  }

  @Override
  public void called(int shard, boolean replica, long nanos) {
    time(
        nanos,
        "sherd.shard.statements",
        "Statements that Sherd has sent to a shard for the application",
        "shard",
        Integer.toString(shard),
        "server",
        replica ? "replica" : "primary");
  }

  @Override
  public void ended(Ending ending) {
    time(
        ending.nanos(),
        "sherd.statements",
        "The application's statements",
        "step",
        ending.step().toString(),
        "outcome",
        outcome(ending.failure()));
  }

  @Override
  public void committed(int shards, boolean atomic, long nanos, @Nullable SQLException failure) {
    time(
        nanos,
        "sherd.commits",
        "Commits, by how they were made",
        "kind",
        commitKind(shards, atomic),
        "outcome",
        outcome(failure));
  }

  private static String commitKind(int shards, boolean atomic) {
    return shards == 0
        ? "read_only"
        : shards == 1 ? "one_shard" : atomic ? "two_phase" : "sequential";
  }

  @Override
  public void waitedAtGate(long nanos) {
    time(nanos, "sherd.gate.waits", "Reads of several shards that have waited for commits to end");
  }

  @Override
  public void deadlock() {
    deadlocks.increment();
  }

  @Override
  public void recovered(boolean committed) {
    (committed ? recoveredCommits : recoveredRollbacks).increment();
  }
}
