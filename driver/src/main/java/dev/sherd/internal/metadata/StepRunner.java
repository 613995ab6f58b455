package dev.sherd.internal.metadata;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Predicate;

/**
 * Runs the steps of a schema change on shards whose schema locks the caller holds. Where steps are
 * {@code repeated}, some may have run before, so an object may be missing or exist already.
 */
public record StepRunner(
    Backend backend, Syntax syntax, MetadataTables tables, CommitHooks commits, Workers workers) {
  /** Runs a change's steps and writes its entries. The steps that rows can make fail come first. */
  public void apply(LoggedChange change, List<ShardConnection> connections, boolean repeated)
      throws SQLException {
    for (boolean physical : new boolean[] {true, false}) {
      for (ShardConnection connection : connections) {
        for (Step step : change.effects().steps()) {
          if (physical == (step.target() == Step.Target.EACH_PHYSICAL)) {
            run(step, connection, repeated);
          }
        }
      }
    }
    writeCatalog(change, connections);
  }

  /**
   * As {@link #apply}, for the first run of a change. One that only makes new tables has no
   * partitions to look for, and each shard gets its steps in one round trip.
   */
  public void applyTo(Catalog before, LoggedChange change, List<ShardConnection> connections)
      throws SQLException {
    List<Table> tables = newTables(change.effects(), before);
    if (tables.isEmpty() || !backend.transactions().pipelines()) {
      apply(change, connections, false);
      return;
    }
    Workers.Task create = i -> create(change, connections.get(i));
    // A foreign key locks its parent, and shards that are locked out of order invite deadlocks.
    if (tables.stream()
        .flatMap(table -> table.foreignKeys().stream())
        .noneMatch(ForeignKey::byBackend)) {
      workers.runAll(connections.size(), create);
    } else {
      for (int i = 0; i < connections.size(); i++) {
        create.run(i);
      }
    }
  }

  /** Empty if the change does anything else. */
  private static List<Table> newTables(SchemaChange.Effects effects, Catalog before) {
    List<Table> tables = new ArrayList<>();
    for (Entry entry : effects.entries()) {
      if (!(entry instanceof Table table)
          || table.generation() == 0
          || before.table(table.name()) != null) {
        return List.of();
      }
      tables.add(table);
    }
    Predicate<Step> creates =
        step ->
            step.target() == Step.Target.OTHER_SHARDS
                || (step.target() == Step.Target.EACH_PHYSICAL && step.table() > before.version());
    return effects.steps().stream().allMatch(creates) ? tables : List.of();
  }

  private void create(LoggedChange change, ShardConnection connection) throws SQLException {
    // A statement may end with a comment.
    StringJoiner sql = new StringJoiner("\n; ");
    for (Step.Target target : List.of(Step.Target.EACH_PHYSICAL, Step.Target.OTHER_SHARDS)) {
      change.effects().steps().stream()
          .filter(
              step ->
                  step.target() == target
                      && (connection.shard() > 0 || target == Step.Target.EACH_PHYSICAL))
          .forEach(step -> sql.add(step.sqlFor(null, syntax)));
    }
    commits.define(connection, sql.toString());
    writeCatalog(change, List.of(connection));
  }

  /** As {@link #runEach}, with foreign keys unchecked meanwhile. */
  public void runInOrder(List<Step> steps, List<ShardConnection> connections, boolean repeated)
      throws SQLException {
    List<Undo> unchecked = new ArrayList<>();
    try {
      for (ShardConnection connection :
          steps.isEmpty() ? List.<ShardConnection>of() : connections) {
        unchecked.add(connection.hold(backend.cloner()::withoutForeignKeys));
      }
      runEach(steps, connections, repeated);
    } finally {
      unchecked.forEach(Jdbc::discard);
    }
  }

  /** Runs each step on all shards before the next. */
  public void runEach(List<Step> steps, List<ShardConnection> connections, boolean repeated)
      throws SQLException {
    for (Step step : steps) {
      for (ShardConnection connection : connections) {
        run(step, connection, repeated);
      }
    }
  }

  public void writeCatalog(LoggedChange change, List<ShardConnection> connections)
      throws SQLException {
    for (ShardConnection connection : connections) {
      commits.defined(connection);
      atomically(
          connection,
          () -> tables.writeCatalog(connection, change.effects().entries(), change.version()));
    }
  }

  /** Runs work in the connection's transaction, or else in one of its own. */
  static void atomically(ShardConnection connection, SqlTask work) throws SQLException {
    Jdbc.Call<Boolean> call =
        physical -> {
          work.run();
          return true;
        };
    var unused = connection.inTransaction() ? connection.call(call) : connection.transact(call);
  }

  private void run(Step step, ShardConnection connection, boolean repeated) throws SQLException {
    Step.Target target = step.target();
    boolean optional = target == Step.Target.OTHER_SHARDS_IF_POSSIBLE;
    if (connection.shard() == 0
        ? optional || target == Step.Target.OTHER_SHARDS
        : target == Step.Target.FIRST_SHARD) {
      return;
    }
    if (target == Step.Target.ONE_SHARD) {
      if (connection.shard() == step.table()) {
        write(step.writes(), connection);
      }
      return;
    }
    if (target == Step.Target.EACH_PHYSICAL) {
      for (PartitionId id : tables.partitionsOf(connection, step.table())) {
        run(step.sqlFor(id, syntax), connection, repeated);
      }
    }
    run(step.sqlFor(null, syntax), connection, repeated || optional);
  }

  /** They are not DDL, so a redo record gets the rows that they change, and not their text. */
  private void write(List<String> writes, ShardConnection connection) throws SQLException {
    commits.defined(connection);
    atomically(
        connection,
        () -> {
          for (String sql : backend.cloner().together(writes)) {
            connection.execute(sql);
          }
        });
  }

  public void run(String sql, ShardConnection connection, boolean repeated) throws SQLException {
    boolean needsSavepoint =
        repeated && connection.inTransaction() && backend.transactions().errorsAbort();
    if (needsSavepoint) {
      connection.execute("SAVEPOINT sherd_step");
    }
    try {
      if (tables.isOwnStep(sql)) {
        connection.runAsLoginUser(() -> commits.define(connection, sql));
      } else {
        commits.define(connection, sql);
      }
    } catch (SQLException e) {
      FailureKind kind = Failure.kindOf(e);
      if (!repeated
          || (kind != FailureKind.MISSING_OBJECT && kind != FailureKind.DUPLICATE_OBJECT)) {
        throw e;
      }
      if (needsSavepoint) {
        connection.execute("ROLLBACK TO SAVEPOINT sherd_step");
      }
    }
  }
}
