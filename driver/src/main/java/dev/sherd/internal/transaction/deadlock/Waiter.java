package dev.sherd.internal.transaction.deadlock;

import dev.sherd.internal.pool.ShardConnection;
import java.util.Set;

/**
 * A transaction with several connections, one of which waits for a lock.
 *
 * @param id differs for each wait
 * @param since when the wait was noticed, in epoch milliseconds
 * @param beat changes each time that its JVM finds it still waiting
 */
record Waiter(String id, Set<Member> connections, long since, long beat) {
  /** A physical connection, by the number that its shard's server has for it. */
  record Member(int shard, long id) {
    static Member of(ShardConnection connection) {
      return new Member(connection.shard(), connection.serverId());
    }
  }
}
