package dev.sherd.internal.diagnostics;

import java.sql.SQLException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Hears of a cluster's work, on the threads that do it. Times are in nanoseconds. */
public interface Observer {
  /** One statement of the application's. */
  interface Trace {
    /** A shard has answered one of its statements, on any thread. */
    void called(int shard, boolean replica, long nanos);

    void ended(Ending ending);
  }

  /**
   * How a statement has run.
   *
   * @param text gives it without its values
   * @param entries how many a batch has; 1 for any other statement
   */
  record Ending(
      Supplier<String> text,
      PlanStep step,
      int shards,
      int entries,
      long nanos,
      @Nullable SQLException failure) {}

  Trace began();

  /** A transaction that wrote so many shards has tried to commit. */
  default void committed(int shards, boolean atomic, long nanos, @Nullable SQLException failure) {}

  /** A reader has waited for the commits inside the gates. */
  default void waitedAtGate(long nanos) {}

  /** Sherd has ended a deadlock across shards. */
  default void deadlock() {}

  /** One shard's part of a commit that was cut off has been finished. */
  default void recovered(boolean committed) {}
}
