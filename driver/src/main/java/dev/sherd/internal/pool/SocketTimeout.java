package dev.sherd.internal.pool;

import dev.sherd.internal.concurrent.TimeLimits;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/** How long one physical connection waits for its server. The driver is told only of a change. */
final class SocketTimeout {
  private final Connection connection;
  private final int driversOwn;
  private int millis;

  SocketTimeout(Connection connection) throws SQLException {
    this.connection = connection;
    this.driversOwn = connection.getNetworkTimeout();
    this.millis = driversOwn;
  }

  int millis() {
    return millis;
  }

  void set(int wanted) throws SQLException {
    if (wanted != millis) {
      connection.setNetworkTimeout(Runnable::run, wanted);
      millis = wanted;
    }
  }

  void follow(TimeLimits limits) throws SQLException {
    set(limits.socketTimeout(driversOwn));
  }

  /** For the pool's own work, which no borrower's limits cover. */
  void beImpatient() throws SQLException {
    set((int) ShardHealth.PATIENCE.toMillis());
  }

  /** Whether the server answers in time. If not, the connection is of no more use. */
  boolean ping(Duration patience) throws SQLException {
    int most = (int) Math.min(Integer.MAX_VALUE, Math.max(1, patience.toMillis()));
    int before = millis;
    set(before == 0 ? most : Math.min(before, most));
    if (!connection.isValid((int) ((millis + 999L) / 1000))) {
      return false;
    }
    set(before);
    return true;
  }
}
