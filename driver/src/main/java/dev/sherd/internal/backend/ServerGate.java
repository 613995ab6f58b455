package dev.sherd.internal.backend;

import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A server's means for the gate of a shard. Committers enter it together, and stay until their
 * transaction ends, even if it is prepared. Readers close it together, and keep committers out.
 *
 * <p>A gate also has a mark: a number that changes whenever a committer enters.
 */
public interface ServerGate {
  /** A connection that holds a gate and says nothing for this long is ended. */
  Duration IDLE_LIMIT = Duration.ofSeconds(5);

  /** Makes what is missing of it. */
  void create(Connection connection) throws SQLException;

  /** Fails if the gate is missing, or if this user or server cannot use it. */
  void requireUsable(Connection connection) throws SQLException;

  /**
   * What a committer runs in its transaction.
   *
   * @param ticket differs between commits that may overlap
   */
  ShardSql entering(int shard, int ticket, boolean movesRows, int lanes);

  /** Whether {@link Branches#awaitingPrepared} gives a statement. */
  default boolean passesInline() {
    return false;
  }

  /** Whether each of the {@link Lanes} has a mark of its own. If not, all share one. */
  default boolean hasLanes() {
    return false;
  }

  /** As {@link #entering}, but only an exclusive closing keeps it out. Null if there is none. */
  default @Nullable String enteringAlone() {
    return null;
  }

  /** The settings of a connection that closes the gate or reads its mark. */
  default List<Setting> forClosing() {
    return List.of();
  }

  /**
   * With {@link #marksQuery} after it, this closes the gate until the transaction ends. It waits
   * only briefly, and then fails with {@link FailureKind#LOCK_TIMEOUT}.
   *
   * @param exclusive whether to keep other readers out too, and those who enter alone
   */
  default String closing(boolean exclusive) {
    return "";
  }

  /**
   * A query for the marks that a reader of these lanes must mind: the common one, then that of each
   * lane. They count the committers that are still inside too.
   */
  String markQuery(int lanes);

  /** As {@link #markQuery} for all lanes, and then a mark that only those who move rows change. */
  String marksQuery();

  /** Ends the connections that have been idle inside the gate, where the server does not. */
  default void evictIdle(Connection connection) throws SQLException {}
}
