package dev.sherd.metrics;

import dev.sherd.internal.engine.ClusterWatch;
import dev.sherd.internal.telemetry.Meters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gives a Micrometer registry the meters of every cluster that this JVM has open, or opens later.
 * It works whichever pool the connections come from. In Spring Boot, declare it as a bean.
 */
public final class SherdMetrics implements MeterBinder, AutoCloseable {
  private final Map<MeterRegistry, ClusterWatch> watches = new ConcurrentHashMap<>();

  /** Creates one that is bound to no registry yet. */
  public SherdMetrics() {}

  @Override
  public void bindTo(MeterRegistry registry) {
    watches.computeIfAbsent(registry, first -> Meters.watch(registry, any -> true));
  }

  /** Stops recording, and removes the gauges. */
  @Override
  public void close() {
    watches.values().forEach(ClusterWatch::close);
    watches.clear();
  }
}
