package dev.sherd.internal.job.move;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.error.RetryPolicy;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.metadata.DdlLog;
import dev.sherd.internal.metadata.Jobs;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drives a move to its end, a phase at a time. The catalog tells the phase, so any JVM can go on
 * where another has died. Each write checks on its shard that this JVM is still the owner.
 */
public final class Mover {
  private static final Logger LOG = LoggerFactory.getLogger(Mover.class);
  private static final Duration POLL = Duration.ofMillis(100);
  private static final int ATTEMPTS_BEFORE_WARNING = 10;

  private final MoveSession session;
  private final DdlLog log;
  private final Jobs jobs;
  private final FailureLog failures = new FailureLog(Mover.class, "go on with a move");
  private long owner = -1;

  /** What made this JVM abandon the move. */
  private @Nullable SQLException failure;

  /** What one kind of move does in each phase. */
  interface Phases {
    /** Ends in a schema change, unless it fails. */
    void advance(Move move) throws SQLException;

    void abandon(Move move) throws SQLException;
  }

  Mover(MoveSession session) {
    this.session = session;
    this.log = session.metadata.ddlLog();
    this.jobs = session.metadata.jobs();
  }

  /** Takes over a move whose JVM seems to have died. */
  public static void resume(Metadata metadata, SqlEngine.Opener engines, Move move)
      throws SQLException {
    Jobs.Job job = jobOf(move, metadata);
    if (job.isSilent()) {
      // A JVM that cannot get the connections must not claim the job, or others would leave it.
      try (MoveSession session = new MoveSession(engines, new StatementControl())) {
        if (metadata.jobs().claim(job)) {
          new Mover(session).takeOver(move);
        }
      }
    }
  }

  private static Jobs.Job jobOf(Move move, Metadata metadata) throws SQLException {
    Jobs jobs = metadata.jobs();
    if (move.goal() instanceof Move.NewLayout layout) {
      Table target = layout.target();
      return jobs.open(
          move.job(), "distribute", target.name().name(), target.distribution().toString());
    }
    if (move.goal() instanceof Move.NewRing ring) {
      return ring.leaving() < 0
          ? jobs.open(move.job(), "rebalance", "", "")
          : jobs.open(move.job(), "drain", "", "shard " + ring.leaving());
    }
    return jobs.open(move.job(), "add shard", "", "shard " + metadata.catalog().ring().nextShard());
  }

  /** The latest catalog, once no change is half done. */
  Catalog catalog() throws SQLException {
    log.recover();
    if (log.pending() != null) {
      throw SqlState.COMMIT_UNKNOWN.error(
          "A schema change has reached only some shards. The log tells what holds it up.");
    }
    return log.latestCatalog();
  }

  /** Begins a move, and returns when it has ended. */
  void run(String job, MoveSession.Planning beginning) throws SQLException {
    session.begin(beginning);
    Move move = ofJob(job, session.cache.latest());
    if (move != null) {
      owner = move.id();
      drive(move);
    }
    await(job);
  }

  /** If a move with such a goal is under way, waits for its end and returns true. */
  boolean join(Predicate<Move.Goal> wanted) throws SQLException {
    Move move = catalog().move();
    if (move == null || move.phase() == Move.Phase.ABANDONED || !wanted.test(move.goal())) {
      return false;
    }
    await(move.job());
    return true;
  }

  /** Waits for a move, and takes it over if its JVM dies. */
  private void await(String job) throws SQLException {
    for (Move move; (move = ofJob(job, log.latestCatalog())) != null; ) {
      if (jobs.claim(jobOf(move, session.metadata))) {
        takeOver(move);
      } else {
        session.pause(POLL);
      }
    }
    Jobs.Job ended = jobs.find(job).orElseThrow();
    if (!ended.isDone()) {
      throw failure != null
          ? failure
          : SqlState.NOT_READY.error("The rows could not be moved. " + ended.error());
    }
  }

  private static @Nullable Move ofJob(String job, Catalog catalog) {
    Move move = catalog.move();
    return move != null && move.job().equals(job) ? move : null;
  }

  private void takeOver(Move known) throws SQLException {
    LOG.info("Going on with the job {}, which was cut off.", known.job());
    log.recover();
    session.changeOffline(
        context -> {
          Move move = ofJob(known.job(), context.catalog());
          owner = context.catalog().version() + 1;
          return move == null ? SchemaChange.NOTHING : Moves.takeOver(move, context);
        });
    drive(known);
  }

  /** Returns when the move has ended, or has another owner. */
  private void drive(Move first) throws SQLException {
    Jobs.Job job = jobOf(first, session.metadata);
    try (Heartbeat progress = new Heartbeat(jobs, job, session.cluster.workers())) {
      Phases phases =
          first.goal() instanceof Move.NewLayout
              ? new TableMove(session, progress)
              : first.goal() instanceof Move.NewRing
                  ? new BucketMove(session, progress)
                  : new ShardMove(session, progress);
      boolean abandoning = job.hasFailed();
      for (int attempt = 1; ; ) {
        try {
          Move move = catalog().move();
          if (move == null || move.owner() != owner) {
            return;
          }
          if (abandoning) {
            TimeLimits.current().withoutDeadline().run(() -> phases.abandon(move));
          } else {
            phases.advance(move);
          }
          failures.succeeded();
          attempt = 1;
        } catch (SQLException e) {
          session.release();
          if (!pauseToRetry(e, job.id(), attempt++) && stillOwns(job.id())) {
            if (abandoning) {
              throw e;
            }
            abandoning = true;
            failure = e;
            jobs.end(job.id(), e.getMessage());
            session.ignoreCancel();
          }
        }
      }
    } finally {
      session.release();
    }
  }

  /** Returns false if trying again is of no use. Throws if the move is left to other JVMs. */
  private boolean pauseToRetry(SQLException error, String job, int attempt) throws SQLException {
    FailureKind kind = Failure.kindOf(error);
    boolean outage = RetryPolicy.AWAIT_SHARD.cures(kind);
    if (session.cluster.workers().isClosed()
        || (outage && !RetryPolicy.AWAIT_SHARD.allowsAfter(attempt))) {
      throw SqlState.COMMIT_UNKNOWN.error(
          "The move has stopped halfway. Any JVM that has the cluster open goes on with it. "
              + error.getMessage(),
          error);
    }
    if (!(outage || RetryPolicy.RERUN.cures(kind)) || session.isCancelled()) {
      return false;
    }
    // A move waits for the application's locks without limit, so a long wait deserves a warning.
    String heldUp = "The job " + job + " is held up, perhaps by a long transaction. ";
    boolean lasting = !outage && attempt >= ATTEMPTS_BEFORE_WARNING;
    failures.failed(lasting ? SqlState.NOT_READY.error(heldUp + error.getMessage()) : error);
    RetryPolicy.AWAIT_SHARD.pause(attempt);
    return true;
  }

  private boolean stillOwns(String job) throws SQLException {
    Move move = ofJob(job, log.latestCatalog());
    return move != null && move.owner() == owner;
  }
}
