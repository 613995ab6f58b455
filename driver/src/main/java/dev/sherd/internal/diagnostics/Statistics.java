package dev.sherd.internal.diagnostics;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.concurrent.Workers;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import javax.management.JMException;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A cluster's counters, and their MXBean. */
public final class Statistics implements StatisticsMXBean {
  private static final Logger LOG = LoggerFactory.getLogger(Statistics.class);

  private final String url;
  private final Map<PlanStep, LongAdder> statements = new EnumMap<>(PlanStep.class);
  private final LongAdder planHits = new LongAdder();
  private final LongAdder planMisses = new LongAdder();
  private final LongAdder commitsInDoubt = new LongAdder();
  private final Map<Integer, Long> shardErrors = new ConcurrentHashMap<>();
  private final StatementCosts costs = new StatementCosts();
  private final List<Observer> observers = new CopyOnWriteArrayList<>();
  private @Nullable ObjectName published;
  private boolean withdrawn;

  public Statistics(String url) {
    this.url = url;
    for (PlanStep step : PlanStep.values()) {
      statements.put(step, new LongAdder());
    }
  }

  public StatementCosts costs() {
    return costs;
  }

  /** Those who watch the cluster. Any thread may add or remove one. */
  public List<Observer> observers() {
    return observers;
  }

  public void deadlock() {
    observers.forEach(Observer::deadlock);
  }

  public void recovered(boolean committed) {
    observers.forEach(observer -> observer.recovered(committed));
  }

  public void ran(PlanStep step) {
    requireNonNull(statements.get(step)).increment();
  }

  public void lookedUpPlan(boolean found) {
    (found ? planHits : planMisses).increment();
  }

  public void commitInDoubt() {
    commitsInDoubt.increment();
  }

  public void failedOn(int shard) {
    shardErrors.merge(shard, 1L, Long::sum);
  }

  /** A little later, since the JVM's first use of JMX would slow its first query. */
  public void publish(Workers workers) {
    var unused = workers.startAfter(Duration.ofSeconds(1), this::register);
  }

  private synchronized void register() {
    try {
      // Connections with other credentials, or of another class loader, share the URL.
      ObjectName name =
          new ObjectName(
              "dev.sherd:type=Cluster,url="
                  + ObjectName.quote(url)
                  + ",id="
                  + Integer.toHexString(System.identityHashCode(this)));
      if (!withdrawn) {
        ManagementFactory.getPlatformMBeanServer().registerMBean(this, name);
        published = name;
      }
    } catch (JMException e) {
      LOG.warn("The MXBean of {} could not be registered.", url, e);
    }
  }

  public synchronized void withdraw() {
    withdrawn = true;
    try {
      if (published != null) {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(published);
      }
    } catch (JMException e) {
      LOG.debug("The MXBean of {} was gone already.", url, e);
    }
  }

  @Override
  public String getUrl() {
    return url;
  }

  @Override
  public Map<String, Long> getStatements() {
    Map<String, Long> counts = new LinkedHashMap<>();
    statements.forEach((step, count) -> counts.put(step.toString(), count.sum()));
    return counts;
  }

  @Override
  public long getPlanCacheHits() {
    return planHits.sum();
  }

  @Override
  public long getPlanCacheMisses() {
    return planMisses.sum();
  }

  @Override
  public Map<Integer, Long> getShardErrors() {
    return new TreeMap<>(shardErrors);
  }

  @Override
  public long getCommitsInDoubt() {
    return commitsInDoubt.sum();
  }
}
