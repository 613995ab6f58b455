package dev.sherd.internal.telemetry;

import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.diagnostics.Observer;
import dev.sherd.internal.engine.ClusterWatch;
import dev.sherd.internal.session.ClusterServices;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Context;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One cluster's OpenTelemetry spans, by the conventions for database clients. */
public final class Spans implements Observer {
  private final Tracer tracer;
  private final Attributes common;

  private Spans(OpenTelemetry telemetry, ClusterServices cluster) {
    this.tracer = telemetry.getTracer("dev.sherd");
    this.common =
        Attributes.builder()
            .put("db.system.name", cluster.config().scheme())
            .put("db.namespace", cluster.backend().databaseName())
            .build();
  }

  /** The first is an {@link OpenTelemetry}, which callers need not have on their class path. */
  public static ClusterWatch watch(Object telemetry, Predicate<ClusterConfig> wanted) {
    OpenTelemetry typed = (OpenTelemetry) telemetry;
    return ClusterWatch.start(
        wanted,
        cluster -> {
          Spans spans = new Spans(typed, cluster);
          cluster.statistics().observers().add(spans);
          return () -> cluster.statistics().observers().remove(spans);
        });
  }

  private SpanBuilder client(String name, long nanosAgo) {
    return tracer
        .spanBuilder(name)
        .setSpanKind(SpanKind.CLIENT)
        .setAllAttributes(common)
        .setStartTimestamp(Instant.now().minusNanos(nanosAgo));
  }

  @Override
  public Trace began() {
    Span span = client("statement", 0).startSpan();
    // Other threads call the shards, and do not have the caller's context.
    Context parent = Context.current().with(span);
    return new Trace() {
      @Override
      public void called(int shard, boolean replica, long nanos) {
        end(
            client("shard " + shard, nanos)
                .setParent(parent)
                .setAttribute("sherd.shard", shard)
                .setAttribute("sherd.replica", replica)
                .startSpan(),
            null);
      }

      @Override
      public void ended(Ending ending) {
        if (span.isRecording()) {
          String text = ending.text().get();
          String operation = text.replaceFirst("(?s)^\\W*(\\w*).*", "$1").toUpperCase(Locale.ROOT);
          span.updateName(operation)
              .setAttribute("db.operation.name", operation)
              .setAttribute("db.query.text", text)
              .setAttribute("sherd.step", ending.step().toString())
              .setAttribute("sherd.shards", ending.shards());
          if (ending.entries() > 1) {
            span.setAttribute("db.operation.batch.size", ending.entries());
          }
        }
        end(span, ending.failure());
      }
    };
  }

  @Override
  public void committed(int shards, boolean atomic, long nanos, @Nullable SQLException failure) {
    end(
        client("COMMIT", nanos)
            .setAttribute("db.operation.name", "COMMIT")
            .setAttribute("sherd.shards", shards)
            .startSpan(),
        failure);
  }

  @Override
  public void waitedAtGate(long nanos) {
    end(client("wait at gate", nanos).setSpanKind(SpanKind.INTERNAL).startSpan(), null);
  }

  /** An error's message may hold values, so only its state is told. */
  private static void end(Span span, @Nullable SQLException failure) {
    if (failure != null) {
      String code =
          Objects.requireNonNullElse(
              failure.getSQLState(), Integer.toString(failure.getErrorCode()));
      span.setStatus(StatusCode.ERROR)
          .setAttribute("db.response.status_code", code)
          .setAttribute("error.type", code);
    }
    span.end(Instant.now());
  }
}
