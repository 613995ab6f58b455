package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sherd.metrics.SherdMetrics;
import dev.sherd.metrics.SherdTracing;
import dev.sherd.testing.Await;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Threads;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CyclicBarrier;

/** Micrometer's meters, OpenTelemetry's spans, and the view of costly statements. */
class TelemetryTest {
  private static void work(Client client) throws SQLException {
    client.execute("CREATE TABLE t (id int PRIMARY KEY, secret varchar(20))");
    client.execute("INSERT INTO t" + Sql.values(1, 12, id -> id + ", 'hunter" + id + "'"));
    for (int id = 1; id <= 5; id++) {
      client.rows("SELECT secret FROM t WHERE id = " + id);
    }
    client.rows("SELECT id FROM t WHERE secret = 'hunter2' OR id < ?", 0);
    client.rows("SELECT id FROM t WHERE secret = 'hunter3' OR id < ?", 0);
    assertThatThrownBy(() -> client.execute("INSERT INTO t VALUES (1, 'hunter2')"))
        .isInstanceOf(SQLException.class);
  }

  @OnEachBackend
  void aDataSourceRecordsItsOwnClusterInARegistry(Cluster cluster, Cluster another)
      throws Exception {
    MeterRegistry registry = new SimpleMeterRegistry();
    try (SherdDataSource source = new SherdDataSource(cluster.withShards(3).withSpares(1).url())) {
      source.setMeterRegistry(registry);
      another.withShards(1).sherd().rows("SELECT 1");
      try (Client client = new Client(cluster.backend(), source.getConnection())) {
        work(client);
        assertThat(
                registry
                    .get("sherd.statements")
                    .tags("step", "route", "outcome", "success")
                    .timer()
                    .count())
            .isEqualTo(5);
        assertThat(registry.get("sherd.statements").tags("step", "scatter").timer().count())
            .isEqualTo(2);
        assertThat(
                registry
                    .get("sherd.statements")
                    .tags("step", "insert", "outcome", "error")
                    .timer()
                    .count())
            .isOne();
        assertThat(registry.get("sherd.shard.statements").timers())
            .hasSize(3)
            .allMatch(timer -> timer.count() >= 3);
        assertThat(registry.get("sherd.commits").tag("kind", "two_phase").timer().count())
            .isPositive();
        assertThat(registry.get("sherd.shard.errors").functionCounters())
            .anyMatch(counter -> counter.count() == 1);
        assertThat(registry.get("hikaricp.connections.active").gauge().value()).isOne();

        client.script("BEGIN\nUPDATE t SET secret = ''");
        assertThat(registry.get("sherd.pool.connections").tag("state", "used").gauges())
            .hasSize(3)
            .allMatch(gauge -> gauge.value() >= 1);
        client.script("COMMIT\nSELECT count(*) FROM t a JOIN t b ON a.secret = b.secret");
        client.execute(cluster.adding(3));
        assertThat(registry.get("sherd.shard.up").gauges())
            .hasSize(4)
            .allMatch(gauge -> gauge.value() == 1);
        assertThat(registry.get("sherd.jobs").gauges())
            .hasSize(2)
            .allMatch(gauge -> gauge.value() == 0);
      }
      assertThat(
              registry.getMeters().stream()
                  .map(meter -> meter.getId().getTag("cluster"))
                  .filter(Objects::nonNull)
                  .distinct())
          .singleElement()
          .asString()
          .doesNotContain("password");
    }
    assertThat(registry.find("sherd.shard.up").gauges()).isEmpty();
  }

  @OnEachBackend(except = Backend.SQLITE)
  void theBinderCountsDeadlocksAndWaitsAtTheGate(Cluster cluster) throws Exception {
    MeterRegistry registry = new SimpleMeterRegistry();
    try (SherdMetrics binder = new SherdMetrics()) {
      Client client = cluster.withShards(2).sherd();
      binder.bindTo(registry);
      work(client);
      int[] keys = {cluster.keyOn(0), cluster.keyOn(1)};
      CyclicBarrier both = new CyclicBarrier(2);
      Threads.run(
          2,
          i ->
              () -> {
                Client teller = cluster.connect();
                teller.execute("BEGIN");
                teller.execute("UPDATE t SET secret = '' WHERE id = ?", keys[i]);
                both.await();
                return catchThrowable(
                    () ->
                        teller.script(
                            "UPDATE t SET secret = '' WHERE id = " + keys[1 - i] + "\nCOMMIT"));
              });
      client.count("t");
      assertThat(
              registry.get("sherd.deadlocks").counters().stream().mapToDouble(Counter::count).sum())
          .isOne();
      assertThat(registry.get("sherd.gate.waits").timer().count()).isPositive();
    }
  }

  private static double total(MeterRegistry registry, String name, String... tags) {
    return registry.get(name).tags(tags).meters().stream()
        .mapToDouble(meter -> meter.measure().iterator().next().getValue())
        .sum();
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aCommitWhoseReplyIsLostIsInDoubtAndThenRecovered(Cluster cluster) throws Exception {
    MeterRegistry registry = new SimpleMeterRegistry();
    try (Interceptor driver = new Interceptor(cluster.withShards(2).databases().url(0));
        SherdMetrics binder = new SherdMetrics()) {
      Client client = cluster.with("sherd.recoveryInterval", "PT0.05S").sherd();
      work(client);
      binder.bindTo(registry);
      client.script("BEGIN\nUPDATE t SET secret = ''");
      Thread own = Thread.currentThread();
      driver.set(
          (call, proceed) -> {
            Object result = proceed.call();
            if (call.sql().equals("COMMIT") && Thread.currentThread().equals(own)) {
              driver.clear();
              call.connection().close();
              Await.untilPasses(() -> assertThat(cluster.preparedBranches(1)).isEmpty());
              throw new SQLException("The reply was lost.", "08006");
            }
            return result;
          });
      assertThatThrownBy(() -> client.execute("COMMIT"))
          .hasFieldOrPropertyWithValue("SQLState", "08007");
      assertThat(total(registry, "sherd.commits.in.doubt")).isOne();
      Await.untilPasses(
          () -> assertThat(total(registry, "sherd.recoveries", "outcome", "committed")).isOne());
      cluster.disconnect();
    }
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void metersCountPlansAndCallersThatWait(Cluster cluster) throws Exception {
    MeterRegistry registry = new SimpleMeterRegistry();
    try (SherdMetrics binder = new SherdMetrics()) {
      Client client = cluster.withShards(1).with("sherd.maxConnectionsPerShard", 4).sherd();
      work(client);
      binder.bindTo(registry);
      double hits = total(registry, "sherd.plan.lookups", "result", "hit");
      double misses = total(registry, "sherd.plan.lookups", "result", "miss");
      for (int id = 0; id < 5; id++) {
        client.rows("SELECT id, secret FROM t WHERE id = ?", id);
      }
      assertThat(total(registry, "sherd.plan.lookups", "result", "hit")).isEqualTo(hits + 4);
      assertThat(total(registry, "sherd.plan.lookups", "result", "miss")).isEqualTo(misses + 1);

      assertThat(total(registry, "sherd.pool.pending")).isZero();
      client.script("BEGIN\nUPDATE t SET secret = ''");
      Threads.run(
          7,
          i ->
              () -> {
                if (i > 0) {
                  return cluster.connect().execute("UPDATE t SET secret = ''");
                }
                Await.untilPasses(
                    () -> assertThat(total(registry, "sherd.pool.pending")).isPositive());
                return client.execute("COMMIT");
              });
    }
  }

  @OnEachBackend(only = Backend.SQLITE)
  void aDataSourceTracesItsOwnCluster(Cluster cluster, Cluster another) throws Exception {
    InMemorySpanExporter exported = InMemorySpanExporter.create();
    try (OpenTelemetrySdk sdk = sdk(exported);
        SherdDataSource source = new SherdDataSource(cluster.url())) {
      source.setOpenTelemetry(sdk);
      another.sherd().rows("SELECT 1");
      assertThat(exported.getFinishedSpanItems()).isEmpty();
      try (Client client = new Client(cluster.backend(), source.getConnection())) {
        work(client);
      }
      assertThat(exported.getFinishedSpanItems()).hasSizeGreaterThanOrEqualTo(10);
    }
  }

  private static OpenTelemetrySdk sdk(InMemorySpanExporter exported) {
    return OpenTelemetrySdk.builder()
        .setTracerProvider(
            SdkTracerProvider.builder()
                .addSpanProcessor(SimpleSpanProcessor.create(exported))
                .build())
        .build();
  }

  @OnEachBackend
  void aStatementsSpanHasAChildForEachShardAndNoValue(Cluster cluster) throws Exception {
    InMemorySpanExporter exported = InMemorySpanExporter.create();
    try (OpenTelemetrySdk sdk = sdk(exported);
        SherdTracing tracing = new SherdTracing(sdk)) {
      Span request = sdk.getTracer("test").spanBuilder("request").startSpan();
      try (Scope scope = request.makeCurrent()) {
        work(cluster.withShards(3).sherd());
      }
      List<SpanData> spans = exported.getFinishedSpanItems();
      SpanData scatter =
          spans.stream()
              .filter(
                  span ->
                      "scatter"
                          .equals(span.getAttributes().get(AttributeKey.stringKey("sherd.step"))))
              .findFirst()
              .orElseThrow();
      assertThat(scatter.getName()).isEqualTo("SELECT");
      assertThat(scatter.getKind()).isEqualTo(SpanKind.CLIENT);
      assertThat(scatter.getParentSpanId()).isEqualTo(request.getSpanContext().getSpanId());
      assertThat(scatter.getAttributes().get(AttributeKey.stringKey("db.query.text")))
          .isEqualTo("SELECT id FROM t WHERE secret = ? OR id < ?");
      assertThat(
              spans.stream()
                  .filter(span -> span.getParentSpanId().equals(scatter.getSpanId()))
                  .map(SpanData::getName))
          .contains("shard 0", "shard 1", "shard 2");
      assertThat(spans)
          .anyMatch(span -> span.getName().equals("COMMIT"))
          .anyMatch(
              span ->
                  span.getName().equals("INSERT")
                      && span.getStatus().getStatusCode() == StatusCode.ERROR);
      assertThat(spans.toString()).doesNotContain("hunter");
    }
  }

  @OnEachBackend
  void theViewShowsWhichStatementScatters(Cluster cluster) throws Exception {
    Client client = cluster.withShards(3).sherd();
    work(client);
    assertThat(
            client.lines(
                "SELECT statement, step, calls, shard_visits, max_shards FROM information_schema.sherd_statements"
                    + " WHERE total_micros >= max_micros AND max_micros > 0 AND step <> 'insert' ORDER BY max_shards"))
        .containsExactly(
            "SELECT secret FROM t WHERE id = ?|route|5|5|1",
            "SELECT id FROM t WHERE secret = ? OR id < ?|scatter|2|6|3");
  }
}
