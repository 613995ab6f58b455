package dev.sherd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Interceptor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A commit that has reached its first shard, and is held up before the others. */
final class HalfCommit implements AutoCloseable {
  /** Long enough for a reader that does not wait to have returned. */
  private static final long HEAD_START_MILLIS = 100;

  private final Interceptor driver;
  private final CountDownLatch resumed = new CountDownLatch(1);
  private final FutureTask<Boolean> commit;

  /**
   * Commits the client's transaction as far as that.
   *
   * @param step matches the statement before which to hold it
   * @param number counts the statements that match
   */
  HalfCommit(Interceptor driver, Client committer, String step, int number) throws Exception {
    this.driver = driver;
    CountDownLatch held = new CountDownLatch(1);
    AtomicInteger commits = new AtomicInteger();
    driver.set(
        (call, proceed) -> {
          if (call.sql().matches(step) && commits.incrementAndGet() == number) {
            held.countDown();
            resumed.await();
          }
          return proceed.call();
        });
    commit =
        new FutureTask<>(
            () -> {
              committer.connection().commit();
              committer.connection().setAutoCommit(true);
              return true;
            });
    new Thread(commit).start();
    assertThat(held.await(30, TimeUnit.SECONDS)).as("the commit gets that far").isTrue();
  }

  static HalfCommit of(Interceptor driver, Client committer) throws Exception {
    return new HalfCommit(
        driver,
        committer,
        committer.backend().pick("COMMIT", "COMMIT PREPARED.*", "XA COMMIT.*"),
        committer.backend().pick(2, 1, 1));
  }

  /**
   * Starts each reader while the commit is half done, lets it finish, and returns their results.
   */
  <T> List<T> meet(List<Callable<T>> readers) throws Exception {
    List<FutureTask<T>> tasks = readers.stream().map(FutureTask::new).toList();
    tasks.forEach(task -> new Thread(task).start());
    Thread.sleep(HEAD_START_MILLIS);
    close();
    List<T> results = new ArrayList<>();
    for (FutureTask<T> task : tasks) {
      results.add(task.get(30, TimeUnit.SECONDS));
    }
    return results;
  }

  @Override
  public void close() throws Exception {
    resumed.countDown();
    commit.get(30, TimeUnit.SECONDS);
    driver.clear();
  }
}
