package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Jobs;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.cluster.PartitionMaker;
import dev.sherd.internal.cluster.StaleView;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.schema.SchemaChanger;
import dev.sherd.internal.session.Control;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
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
final class Mover implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Mover.class);
  private static final Duration PAUSE = Duration.ofMillis(100);
  private static final int MOST_PAUSES = 50;
  private static final int MOST_OUTAGES = 10;

  final Cluster cluster;

  /** Of the rows as they are in use. */
  final Snapshot source;

  /** Of what has been copied. */
  final Snapshot copy;

  private final Engine schema;
  private final Engine rows;
  private final Set<List<Object>> madePartitions = new HashSet<>();
  private Control control;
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

  Mover(Cluster cluster, Control control) throws SQLException {
    this.cluster = cluster;
    this.control = control;
    this.source = new Snapshot(this);
    this.copy = new Snapshot(this);
    this.schema = engine(cluster);
    try {
      this.rows = engine(cluster);
    } catch (SQLException e) {
      schema.close();
      throw e;
    }
  }

  private static Engine engine(Cluster cluster) throws SQLException {
    Engine engine = Engine.aside(cluster);
    try {
      engine.session().settings().setCommitMode(Options.CommitMode.ATOMIC);
      engine.session().settings().configure("move", cluster.backend().transplants()::prepare);
      return engine;
    } catch (SQLException e) {
      engine.close();
      throw e;
    }
  }

  /** Takes over a move whose JVM seems to have died. */
  static void resume(Cluster cluster, Move move) throws SQLException {
    if (cluster.jobs().claim(record(cluster, move))) {
      try (Mover mover = new Mover(cluster, new Control())) {
        mover.takeOver(move);
      }
    }
  }

  private static Jobs.Job record(Cluster cluster, Move move) throws SQLException {
    Jobs jobs = cluster.jobs();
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
    return jobs.open(move.job(), "add shard", "", "shard " + cluster.ring().nextShard());
  }

  /** The latest catalog, once no change is half done. */
  Catalog catalog() throws SQLException {
    cluster.log().recover();
    if (cluster.log().pending() != null) {
      throw SqlState.COMMIT_UNKNOWN.error(
          "A schema change has reached only some shards. The log tells what holds it up.");
    }
    return cluster.sides().use(0, cluster.log()::catchUp);
  }

  Execution execution() throws SQLException {
    control.check();
    if (cluster.isClosing()) {
      throw SqlState.CONNECTION_CLOSED.error("The cluster has been closed.");
    }
    return rows.execution(control);
  }

  DdlContext context(Control warnings) throws SQLException {
    return DdlRunner.context(schema.execution(warnings));
  }

  /** Begins a move, and returns when it has ended. */
  void run(String job, Planning beginning) throws SQLException {
    release();
    schema.retries.run(
        new Control(),
        execution -> {
          new SchemaChanger(schema.session()).change(() -> beginning.plan(context(new Control())));
          return true;
        });
    Move move = cluster.view().schema().catalog().move();
    if (move != null && move.job().equals(job)) {
      owner = move.id();
      drive(move);
    }
    await(job);
  }

  /** Waits for a move, and takes it over if its JVM dies. */
  void await(String job) throws SQLException {
    for (Move move = current(job); move != null; move = current(job)) {
      if (cluster.jobs().claim(record(cluster, move))) {
        takeOver(move);
      } else {
        pause(PAUSE);
      }
    }
    Jobs.Job ended = cluster.jobs().find(job).orElseThrow();
    if (!ended.state().equals("done")) {
      throw failure != null
          ? failure
          : SqlState.NOT_READY.error("The rows could not be moved. " + ended.error());
    }
  }

  private @Nullable Move current(String job) throws SQLException {
    Move move = cluster.sides().use(0, cluster.log()::catchUp).move();
    return move != null && move.job().equals(job) ? move : null;
  }

  private void takeOver(Move known) throws SQLException {
    LOG.info("Going on with the job {}, which was cut off.", known.job());
    cluster.log().recover();
    new SchemaChanger(schema.session())
        .change(
            () -> {
              DdlContext context = context(new Control());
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
    try (Heartbeat heartbeat = Heartbeat.start(cluster.jobs(), job)) {
      progress = heartbeat;
      boolean failed = job.state().equals("failed");
      for (int setbacks = 0; ; ) {
        try {
          Move move = catalog().move();
          if (move == null || move.owner() != owner) {
            return;
          }
          if (failed) {
            work.abandon(move);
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
    String state = String.valueOf(error.getSQLState());
    boolean outage =
        state.startsWith("08") || cluster.backend().classify(error) == Failure.CONNECTION_LOST;
    boolean conflict = state.startsWith("40") || cluster.backend().classify(error) == Failure.BUSY;
    if (cluster.isClosing() || (outage && setbacks > MOST_OUTAGES)) {
      throw SqlState.COMMIT_UNKNOWN.error(
          "The move has stopped halfway. Any JVM that has the cluster open goes on with it. "
              + error.getMessage(),
          error);
    }
    if ((outage || conflict) && !control.isStopped()) {
      LOG.atLevel(setbacks % MOST_OUTAGES == 0 ? Level.WARN : Level.DEBUG)
          .log(
              "The job {} will try again, perhaps after a long transaction has ended: {}",
              job,
              error.getMessage());

      LockSupport.parkNanos(PAUSE.toNanos() * Math.min(MOST_PAUSES, setbacks));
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
    cluster.jobs().end(job, error.getMessage());
    control = new Control();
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
              DdlContext context = context(new Control());
              requireUnchanged(move, context.catalog());
              return planning.plan(context);
            });
  }

  private void requireUnchanged(Move move, Catalog catalog) throws StaleView {
    Move now = catalog.move();
    if (now == null || now.owner() != move.owner() || now.phase() != move.phase()) {
      throw new StaleView("The move has gone on meanwhile.");
    }
  }

  /**
   * Runs writes in one transaction on each shard.
   *
   * @param entries more writes for that transaction, to global indexes, which make it atomic
   */
  void write(Move move, List<ShardSql> statements, Scans.@Nullable Visitor<Execution> entries)
      throws SQLException {
    if (statements.isEmpty()) {
      return;
    }
    rows.session()
        .settings()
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
    Steps.run(
        rows,
        control,
        execution -> {
          if (Arrays.stream(execution.runner.updates(checks, Session.Access.WRITE))
              .anyMatch(count -> count == 0)) {
            throw SqlState.NOT_READY.error("Another JVM has taken the move over.");
          }
          execution.session.expect(Footprint.NONE);
          execution.runner.updates(statements, Session.Access.WRITE);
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
            .sides()
            .locked(
                place.shard(),
                Duration.ofSeconds(30),
                link -> {
                  cluster.view().catchUp(link, cluster.bookkeeping().versions(link));
                  requireUnchanged(move, cluster.view().schema().catalog());
                  new PartitionMaker(cluster).createUsed(link, table, id, place.kind());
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
  void shareObjects(Link link) throws SQLException {
    for (String sql :
        cluster
            .sides()
            .use(0, first -> first.call(cluster.backend().transplants()::sharedObjects))) {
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
