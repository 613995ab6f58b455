package dev.sherd.metrics;

import dev.sherd.internal.engine.ClusterWatch;
import dev.sherd.internal.telemetry.Spans;
import io.opentelemetry.api.OpenTelemetry;

/**
 * Makes OpenTelemetry spans for the statements and commits of every cluster that this JVM has open,
 * or opens later. A statement's span has a child for each call to a shard. No span holds a value.
 */
public final class SherdTracing implements AutoCloseable {
  private final ClusterWatch watch;

  /** Starts tracing. */
  public SherdTracing(OpenTelemetry telemetry) {
    this.watch = Spans.watch(telemetry, any -> true);
  }

  /** Stops tracing. */
  @Override
  public void close() {
    watch.close();
  }
}
