package dev.sherd.internal.job.move;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.job.JobSteps;
import dev.sherd.internal.metadata.Jobs;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.schema.DdlExecutor;
import dev.sherd.internal.schema.SchemaChanger;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Drives a move to its end, a phase at a time. The catalog tells the phase, so any JVM can go on
 * where another has died. Each write checks on its shard that this one is still the owner.
 */
public final class Mover implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Mover.class);
  private static final Duration PAUSE = Duration.ofMillis(100);

  private static final int SETBACKS_FOR_A_WARNING = 10;

  final ClusterServices cluster;

  /** Of the rows as they are in use. */
  final MoveReader source;

  /** Of what has been copied. */
  final MoveReader copy;

  private final SqlEngine schema;
  private final SqlEngine rows;
  private final Set<List<Object>> madePartitions = new HashSet<>();
  private StatementControl control;
  private long owner = -1;
  private @Nullable SQLException failure;
  private @Nullable Heartbeat progress;

  /** What one kind of move does in each phase. */
  interface Work {
    /** Ends in a schema change, unless it fails. */
    void advance(Move move) throws SQLException;

    void abandon(Move move) throws SQLException;
  }

  /** Plans from the catalog as it is under the locks. */
  @FunctionalInterface
  interface Planning {
    SchemaChange plan(DdlContext context) throws SQLException;
  }

  /**
   * It takes two places: its two sessions and its two readers each hold a connection to a shard.
   */
  Mover(SqlEngine.Opener engines, StatementControl control) throws SQLException {
    this.schema = engine(engines, 2);
    try {
      this.rows = engine(engines, 0);
    } catch (SQLException e) {
      schema.close();
      throw e;
    }
    this.cluster = schema.session().cluster();
    this.control = control;
    this.source = new MoveReader(this);
    this.copy = new MoveReader(this);
  }

  private static SqlEngine engine(SqlEngine.Opener engines, int places) throws SQLException {
    SqlEngine engine = engines.open(places);
    try {
      engine.session().transactions().defaults().setCommitMode(Options.CommitMode.ATOMIC);
      engine.session().settings().configure(copying(engine.session().cluster()));
      return engine;
    } catch (SQLException e) {
      engine.close();
      throw e;
    }
  }

  /** What a connection needs in order to copy rows unchanged. */
  static Setting copying(ClusterServices cluster) {
    return Setting.of("copying", true, cluster.backend().cloner()::prepare);
  }

  /** Takes over a move whose JVM seems to have died. */
  public static void resume(ClusterServices cluster, SqlEngine.Opener engines, Move move)
      throws SQLException {
    if (cluster.metadata().jobs().claim(record(cluster, move))) {
      try (Mover mover = new Mover(engines, new StatementControl())) {
        mover.takeOver(move);
      }
    }
  }

  private static Jobs.Job record(ClusterServices cluster, Move move) throws SQLException {
    Jobs jobs = cluster.metadata().jobs();
    if (move.goal() instanceof Move.NewLayout layout) {
      return jobs.open(
          move.job(),
          "distribute",
          layout.target().name().name(),
          layout.target().distribution().toString());
    }
    if (move.goal() instanceof Move.NewRing ring) {
      return jobs.open(
          move.job(),
          ring.leaving() < 0 ? "rebalance" : "drain",
          "",
          ring.leaving() < 0 ? "" : "shard " + ring.leaving());
    }
    return jobs.open(
        move.job(), "add shard", "", "shard " + cluster.metadata().catalog().ring().nextShard());
  }

  /** The latest catalog, once no change is half done. */
  Catalog catalog() throws SQLException {
    cluster.metadata().ddlLog().recover();
    if (cluster.metadata().ddlLog().pending() != null) {
      throw SqlState.COMMIT_UNKNOWN.error(
          "A schema change has reached only some shards. The log tells what holds it up.");
    }
    return cluster.metadata().ddlLog().latestCatalog();
  }

  StatementContext execution() throws SQLException {
    control.check();
    if (cluster.workers().isClosed()) {
      throw SqlState.CONNECTION_CLOSED.error("The cluster has been closed.");
    }
    return rows.newContext(control);
  }

  DdlContext context(StatementControl warnings) throws SQLException {
    return DdlExecutor.context(schema.newContext(warnings));
  }

  /** Begins a move, and returns when it has ended. */
  void run(String job, Planning beginning) throws SQLException {
    release();
    schema.attempt(
        new StatementControl(),
        execution -> {
          new SchemaChanger(schema.session())
              .change(() -> beginning.plan(context(new StatementControl())));
          return true;
        });
    Move move = cluster.metadata().catalog().latest().move();
    if (move != null && move.job().equals(job)) {
      owner = move.id();
      drive(move);
    }
    await(job);
  }

  /** Waits for a move, and takes it over if its JVM dies. */
  void await(String job) throws SQLException {
    for (Move move = current(job); move != null; move = current(job)) {
      if (cluster.metadata().jobs().claim(record(cluster, move))) {
        takeOver(move);
      } else {
        pause(PAUSE);
      }
    }
    Jobs.Job ended = cluster.metadata().jobs().find(job).orElseThrow();
    if (!ended.state().equals("done")) {
      throw failure != null
          ? failure
          : SqlState.NOT_READY.error("The rows could not be moved. " + ended.error());
    }
  }

  private @Nullable Move current(String job) throws SQLException {
    Move move = cluster.metadata().ddlLog().latestCatalog().move();
    return move != null && move.job().equals(job) ? move : null;
  }

  private void takeOver(Move known) throws SQLException {
    LOG.info("Going on with the job {}, which was cut off.", known.job());
    cluster.metadata().ddlLog().recover();
    new SchemaChanger(schema.session())
        .change(
            () -> {
              DdlContext context = context(new StatementControl());
              Move move = context.catalog().move();
              owner = context.catalog().version() + 1;
              return move == null || !move.job().equals(known.job())
                  ? SchemaChange.NOTHING
                  : Moves.takeOver(move, context);
            });
    drive(known);
  }

  /** Returns when the move has ended, or has another owner. */
  private void drive(Move first) throws SQLException {
    Jobs.Job job = record(cluster, first);
    Work work =
        first.goal() instanceof Move.NewLayout
            ? new TableMove(this)
            : first.goal() instanceof Move.NewRing ? new BucketMove(this) : new ShardMove(this);
    try (Heartbeat heartbeat = Heartbeat.start(cluster.metadata().jobs(), job)) {
      progress = heartbeat;
      boolean failed = job.state().equals("failed");
      for (int setbacks = 0; ; ) {
        try {
          Move move = catalog().move();
          if (move == null || move.owner() != owner) {
            return;
          }
          if (failed) {
            Move failing = move;
            TimeLimits.current().withoutDeadline().run(() -> work.abandon(failing));
          } else {
            work.advance(move);
          }
          setbacks = 0;
        } catch (SQLException e) {
          release();
          failed |= isFinal(e, first.job(), failed, ++setbacks);
        }
      }
    } finally {

      release();
    }
  }

  /** Whether the move must be given up. Throws if this JVM can do neither. */
  private boolean isFinal(SQLException error, String job, boolean failed, int setbacks)
      throws SQLException {
    boolean outage = RetryPolicy.AWAIT_SHARD.cures(Failure.kindOf(error));
    boolean conflict = RetryPolicy.RERUN.cures(Failure.kindOf(error));
    if (cluster.workers().isClosed()
        || (outage && !RetryPolicy.AWAIT_SHARD.allowsAfter(setbacks))) {
      throw SqlState.COMMIT_UNKNOWN.error(
          "The move has stopped halfway. Any JVM that has the cluster open goes on with it. "
              + error.getMessage(),
          error);
    }
    if ((outage || conflict) && !control.isStopped()) {
      LOG.atLevel(setbacks % SETBACKS_FOR_A_WARNING == 0 ? Level.WARN : Level.DEBUG)
          .log(
              "The job {} will try again, perhaps after a long transaction has ended: {}",
              job,
              error.getMessage());

      RetryPolicy.AWAIT_SHARD.pause(setbacks);
      return false;
    }
    Move move = current(job);
    if (move == null || move.owner() != owner) {
      return false;
    }
    if (failed) {
      throw error;
    }
    failure = error;
    cluster.metadata().jobs().end(job, error.getMessage());
    control = new StatementControl();
    return true;
  }

  Heartbeat progress() {
    return requireNonNull(progress);
  }

  void pause(Duration duration) throws SQLException {
    long end = System.nanoTime() + duration.toNanos();
    while (System.nanoTime() - end < 0) {
      execution();
      LockSupport.parkNanos(end - System.nanoTime());
    }
  }

  /** Goes on to the next phase, unless the move is no longer as given. */
  void change(Move move, Planning planning) throws SQLException {
    release();
    schema.session().startStatement();
    new SchemaChanger(schema.session())
        .changeOnline(
            () -> {
              DdlContext context = context(new StatementControl());
              requireUnchanged(move, context.catalog());
              return planning.plan(context);
            });
  }

  private void requireUnchanged(Move move, Catalog catalog) throws StaleCatalogException {
    Move now = catalog.move();
    if (now == null || now.owner() != move.owner() || now.phase() != move.phase()) {
      throw new StaleCatalogException("The move has gone on meanwhile.");
    }
  }

  /**
   * Runs writes in one transaction on each shard.
   *
   * @param entries more writes for that transaction, to global indexes, which make it atomic
   */
  void write(
      Move move, List<ShardSql> statements, TableScan.@Nullable Visitor<StatementContext> entries)
      throws SQLException {
    if (statements.isEmpty()) {
      return;
    }
    rows.session()
        .transactions()
        .defaults()
        .setCommitMode(entries == null ? Options.CommitMode.SEQUENTIAL : Options.CommitMode.ATOMIC);
    List<ShardSql> checks =
        statements.stream()
            .map(ShardSql::shard)
            .distinct()
            .sorted()
            .map(
                shard ->
                    ShardSql.of(
                        shard,
                        "UPDATE " + move.ownerTable() + " SET writes = writes + 1 WHERE owner = ?",
                        move.owner()))
            .toList();
    JobSteps.run(
        rows,
        control,
        execution -> {
          if (Arrays.stream(execution.shards().updates(checks, Access.WRITE))
              .anyMatch(count -> count == 0)) {
            throw SqlState.NOT_READY.error("Another JVM has taken the move over.");
          }
          execution.expect(Footprint.NONE);
          execution.shards().updates(statements, Access.WRITE);
          if (entries != null) {
            entries.visit(execution);
          }
          return true;
        });
  }

  /** Makes sure that partitions are there and count as used, though they may have expired. */
  void makePartitions(Move move, Table table, Collection<Placement> places) throws SQLException {
    for (Placement place : places) {
      PartitionId id = place.partition();
      if (id != null && !madePartitions.contains(List.of(table.id(), place))) {
        cluster
            .metadata()
            .locks()
            .holding(
                place.shard(),
                Duration.ofSeconds(30),
                link -> {
                  cluster
                      .metadata()
                      .catalog()
                      .catchUp(link, cluster.metadata().tables().versions(link));
                  requireUnchanged(move, cluster.metadata().catalog().latest());
                  cluster.metadata().partitions().createUsed(link, table, id, place.kind());
                  return true;
                });
        madePartitions.add(List.of(table.id(), place));
      }
    }
  }

  /**
   * Gives a shard the types and functions that only shard 0 has. One that it cannot have is missed
   * only by what uses it.
   */
  void shareObjects(ShardConnection link) throws SQLException {
    for (String sql :
        cluster.pool().use(0, first -> first.call(cluster.backend().cloner()::sharedObjects))) {
      try {
        link.execute(sql);
      } catch (SQLException e) {
        LOG.debug("Shard {} did not take an object of shard 0: {}", link.shard(), e.getMessage());
      }
    }
  }

  void release() {
    source.release();
    copy.release();
  }

  @Override
  public void close() {
    source.close();
    copy.close();
    rows.close();
    schema.close();
  }
}
