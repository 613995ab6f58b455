package dev.sherd.internal.job.move;

import dev.sherd.internal.error.FailureLog;
import dev.sherd.internal.metadata.Jobs;
import java.sql.SQLException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.LoggerFactory;

/** Reports a job's progress twice a second, which also tells other JVMs that this one lives. */
final class Heartbeat implements AutoCloseable {
  private static final long BEAT_MILLIS = 500;
  private static final int BEATS_A_LOG_LINE = 10;

  private final Jobs jobs;
  private final Jobs.Job job;
  private final CountDownLatch ended = new CountDownLatch(1);
  private final FailureLog failures = new FailureLog(Heartbeat.class, "report a job's progress");
  private final AtomicLong done;
  private volatile long total;
  private volatile String position;

  private Heartbeat(Jobs jobs, Jobs.Job job) {
    this.jobs = jobs;
    this.job = job;
    this.done = new AtomicLong(job.done());
    this.total = job.total();
    this.position = job.position();
  }

  /** It has a thread of its own, since it must neither wait for a worker nor hold up the timer. */
  static Heartbeat start(Jobs jobs, Jobs.Job job) {
    Heartbeat heartbeat = new Heartbeat(jobs, job);
    Thread thread = new Thread(heartbeat::beat, "sherd-heartbeat");
    thread.setDaemon(true);
    thread.start();
    return heartbeat;
  }

  private void beat() {
    try {
      for (long beats = 1; !ended.await(BEAT_MILLIS, TimeUnit.MILLISECONDS); beats++) {
        failures.attempt(this::report);
        if (beats % BEATS_A_LOG_LINE == 0) {
          LoggerFactory.getLogger(Heartbeat.class)
              .info(
                  "The job {} {} {} has moved {} of {} rows.",
                  job.kind(),
                  job.table(),
                  job.object(),
                  done.get(),
                  total);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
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

  /** Records the end. Call it just before the change that makes it. */
  void succeed() throws SQLException {
    total = done.get();
    report();
    jobs.end(job.id(), null);
  }

  @Override
  public void close() {
    ended.countDown();
  }
}
