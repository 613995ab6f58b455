package dev.sherd;

import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.engine.WarmUp;
import dev.sherd.internal.result.SelfWrapper;
import dev.sherd.internal.result.Unsupported;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Opens the pool's connections. The pool never sees the URL or password, so it cannot log them. */
final class DriverSource extends SelfWrapper implements DataSource {
  private final ClusterConfig config;
  private volatile int loginTimeout;

  DriverSource(ClusterConfig config) {
    this.config = config;
    WarmUp.startOnce();
  }

  @Override
  public Connection getConnection() throws SQLException {
    return new ClusterConnection(config);
  }

  @Override
  public Connection getConnection(String user, String password) throws SQLException {
    throw Unsupported.feature("changing the credentials of a pool");
  }

  @Override
  public @Nullable PrintWriter getLogWriter() {
    return null;
  }

  @Override
  public void setLogWriter(@Nullable PrintWriter writer) {}

  @Override
  public int getLoginTimeout() {
    return loginTimeout;
  }

  /**
   * The backend's own option bounds the time to reach a shard. But a closing pool waits this long
   * for a connection that it is opening.
   */
  @Override
  public void setLoginTimeout(int seconds) {
    loginTimeout = seconds;
  }

  @Override
  public Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw SherdDriver.logsThroughSlf4j();
  }
}
