package dev.sherd.internal.engine;

import dev.sherd.internal.analysis.Describer;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.LastKeyUse;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.metadata.Schema;
import dev.sherd.internal.metadata.ServerCode;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Shape;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A JVM's first cluster waits while the backend's driver loads and connects. Meanwhile another
 * thread plans a query of a made-up table, which loads the classes that the first real one needs.
 */
public final class WarmUp implements Runnable, Describer {
  private static final AtomicBoolean STARTED = new AtomicBoolean();

  WarmUp() {}

  public static void startOnce() {
    if (!STARTED.getAndSet(true) && Runtime.getRuntime().availableProcessors() > 1) {
      Thread thread = new Thread(new WarmUp(), "sherd-warm-up");
      thread.setDaemon(true);
      thread.start();
    }
  }

  @Override
  public void run() {
    Dialect dialect = Backends.sampleDialect();
    Table table =
        new Table(
            1,
            new ObjectName("public", "t"),
            1,
            Distribution.hash(List.of("id")),
            null,
            List.of(Column.of("id", "bigint", "")),
            List.of(),
            List.of(),
            null);
    Schema schema = new Schema(new Catalog(1, dialect.syntax(), Ring.even(2), List.of(table)));
    Namespace namespace = new Namespace(schema.catalog(), dialect, List.of("public"), this);
    try {
      Shape shape = Shape.ofPrepared(namespace.lex("SELECT id FROM t WHERE id = ?"));
      schema.keep(
          new Schema.Key("", 1, KeyRequest.NONE, List.of()),
          new CachedPlan(
              Planner.plan(shape, KeyRequest.NONE, namespace),
              SessionEffect.NONE,
              ServerCode.NONE,
              LastKeyUse.NONE));
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public @Nullable Table describe(ObjectName name) {
    return null;
  }

  @Override
  public FunctionKind functionKind(String name) {
    return FunctionKind.UNKNOWN;
  }
}
