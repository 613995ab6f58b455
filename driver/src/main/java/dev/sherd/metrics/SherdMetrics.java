package dev.sherd.metrics;
import java.util.concurrent.ConcurrentHashMap;
import dev.sherd.internal.telemetry.Meters;
import dev.sherd.internal.engine.ClusterWatch;
import java.util.Map;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.MeterRegistry;

/**
 * Gives a Micrometer registry the meters of every cluster that this JVM has open, or opens later. It
 * works whichever pool the connections come from. In Spring Boot, declare it as a bean.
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
