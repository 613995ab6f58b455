package dev.sherd.internal.pool;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The connections of one pool that no one has borrowed, and the choice among them. Its pool guards
 * it.
 */
final class IdleConnections {
  /** So many stay open for good. */
  private static final int KEPT = 4;

  /** Any more are closed after this long. */
  private static final long SURPLUS_NANOS = 2_000_000_000;

  /** With fewer, it is better to open one than to keep switching another's settings. */
  private static final int ENOUGH = 3;

  /** The most recently used is last. */
  private final List<ShardConnection> idle = new ArrayList<>();

  void add(ShardConnection connection) {
    idle.add(connection);
  }

  void remove(ShardConnection connection) {
    idle.remove(connection);
  }

  int size() {
    return idle.size();
  }

  boolean isEmpty() {
    return idle.isEmpty();
  }

  boolean has(Predicate<ShardConnection> wanted) {
    return idle.stream().anyMatch(wanted);
  }

  boolean hasEnough() {
    return idle.stream().filter(each -> !each.reserved).count() >= ENOUGH;
  }

  /**
   * The one that is reserved for the borrower, or else the one that it had last, or else the most
   * recently used with the wanted settings. Failing those, one whose settings must be switched.
   *
   * @param full whether the pool can open no more
   * @param background whether it is for work that runs seldom, and so can well afford a switch
   * @return null if a new connection is better
   */
  @Nullable ShardConnection take(
      SessionState wanted, @Nullable Object borrower, boolean full, boolean background) {
    int best = -1;
    for (int i = idle.size() - 1; i >= 0; i--) {
      ShardConnection each = idle.get(i);
      boolean own = borrower != null && borrower.equals(each.borrower);
      if (each.reserved && own) {
        return idle.remove(i);
      }
      boolean better = best < 0 || (own && !Objects.equals(borrower, idle.get(best).borrower));
      if (better && !each.reserved && each.state().isSameAs(wanted)) {
        best = i;
      }
    }
    best = best >= 0 ? best : nearest(wanted, full, background);
    return best < 0 ? null : idle.remove(best);
  }

  /** The one with the most settings in common, and of those the least recently used. */
  private int nearest(SessionState wanted, boolean full, boolean background) {
    // Another borrower's reservation gives way only at the cap.
    int best = full && !idle.isEmpty() ? 0 : -1;
    int bestScore = Integer.MIN_VALUE;
    for (int i = 0; i < idle.size(); i++) {
      SessionState state = idle.get(i).state();
      int score = state.canBecome(wanted) ? state.sharedWith(wanted) : -1;
      if (!idle.get(i).reserved && score > bestScore) {
        best = i;
        bestScore = score;
      }
    }
    // Two states that took turns on one connection would each pay for the switch.
    boolean onlyAdds = bestScore > 0 && bestScore == idle.get(best).state().settings().size();
    return onlyAdds || full || background || hasEnough() ? best : -1;
  }

  /** One for a ping; null if all are reserved. */
  @Nullable ShardConnection takeAny() {
    for (int i = idle.size() - 1; i >= 0; i--) {
      if (!idle.get(i).reserved) {
        return idle.remove(i);
      }
    }
    return null;
  }

  List<ShardConnection> takeSurplus(long now) {
    List<ShardConnection> free = idle.stream().filter(each -> !each.reserved).toList();
    List<ShardConnection> older = free.subList(0, Math.max(0, free.size() - KEPT));
    return takeAll(each -> older.contains(each) && now - each.lastUsed() > SURPLUS_NANOS);
  }

  List<ShardConnection> takeAll(Predicate<ShardConnection> unwanted) {
    List<ShardConnection> taken = idle.stream().filter(unwanted).toList();
    idle.removeAll(taken);
    return taken;
  }
}
