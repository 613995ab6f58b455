package dev.sherd.internal.plan;

import dev.sherd.internal.analysis.Namespace;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A part of a plan that many statements never need, and that is made when one first does. */
public final class Deferred<T> {
  /** Makes the part. */
  @FunctionalInterface
  public interface Maker<T> {
    T make(Namespace namespace) throws SQLException;
  }

  private final Maker<T> maker;
  private volatile @Nullable T made;

  public Deferred(Maker<T> maker) {
    this.maker = maker;
  }

  /** Whether a run has needed it. */
  public boolean isMade() {
    return made != null;
  }

  /** Threads that race may each make the part. The results are equivalent, so no lock is needed. */
  public T get(PlanContext context) throws SQLException {
    T result = made;
    if (result == null) {
      result = maker.make(context.services().namespace());
      made = result;
    }
    return result;
  }
}
