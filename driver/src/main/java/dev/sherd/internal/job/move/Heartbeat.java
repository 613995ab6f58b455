package dev.sherd.internal.job.move;

import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.metadata.Jobs;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports a job's progress twice a second, which also tells other JVMs that this one lives. */
final class Heartbeat implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Heartbeat.class);
  private static final Duration REPORT_EVERY = Duration.ofMillis(500);
  private static final Duration LOG_EVERY = Duration.ofSeconds(5);

  private final Jobs jobs;
  private final Jobs.Job job;
  private final AtomicLong done;
  private final List<Future<?>> timers;
  private volatile long total;
  private volatile String position;

  Heartbeat(Jobs jobs, Jobs.Job job, Workers workers) {
    this.jobs = jobs;
    this.job = job;
    this.done = new AtomicLong(job.done());
    this.total = job.total();
    this.position = job.position();
    FailureLog failures = new FailureLog(Heartbeat.class, "report a job's progress");
    this.timers =
        List.of(
            workers.repeat(REPORT_EVERY, REPORT_EVERY, () -> failures.attempt(this::report)),
            workers.repeat(LOG_EVERY, LOG_EVERY, this::log));
  }

  private void log() {
    String name = String.join(" ", job.kind(), job.table(), job.object());
    LOG.info("The job {} has moved {} of {} rows.", name, done.get(), total);
  }

  private void report() throws SQLException {
    jobs.report(job.id(), position, done.get(), Math.max(done.get(), total));
  }

  void expect(long doneRows, long allRows) {
    done.set(doneRows);
    total = allRows;
  }

  void count(long more) {
    done.addAndGet(more);
  }

  /** Whether a long step, which leaves no trace in the catalog, has been finished. */
  boolean hasPassed(String step) {
    return position.equals(step);
  }

  void pass(String step) {
    position = step;
  }

  /** Records the job as done. Call it just before the schema change that ends the move. */
  void succeed() throws SQLException {
    total = done.get();
    report();
    jobs.end(job.id(), null);
  }

  @Override
  public void close() {
    timers.forEach(timer -> timer.cancel(false));
  }
}
