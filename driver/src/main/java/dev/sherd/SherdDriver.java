package dev.sherd;

import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.engine.WarmUp;
import dev.sherd.internal.jdbc.DriverVersion;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Properties;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The JDBC driver for URLs such as {@code jdbc:sherd:sqlite:data/shop{0..3}.db}: a backend's URL
 * with {@code sherd:} put in, and one brace group where the shards differ.
 *
 * <p>{@link DriverManager} finds it by itself. The backend's driver must be on the class path too.
 * Options named {@code sherd.*} are Sherd's; all others, and the credentials, go to that driver.
 */
public final class SherdDriver implements Driver {
  static {
    try {
      DriverManager.registerDriver(new SherdDriver());
    } catch (SQLException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  /** Creates a driver. It has no state, so any instance serves. */
  public SherdDriver() {}

  /**
   * Connects to the cluster that the URL names, and founds it if its databases belong to none.
   *
   * @return a {@link SherdConnection}, or null if the URL is for another driver
   * @throws SQLException if the URL or an option is malformed, the backend's driver is missing, or
   *     a shard is missing or belongs to another cluster
   */
  @Override
  public @Nullable Connection connect(String url, @Nullable Properties info) throws SQLException {
    if (!acceptsURL(url)) {
      return null;
    }
    WarmUp.startOnce();
    return new ClusterConnection(ClusterConfig.parse(url, orEmpty(info)));
  }

  @Override
  public boolean acceptsURL(String url) throws SQLException {
    if (url == null) {
      throw SqlState.CANNOT_CONNECT.error("The URL cannot be null.");
    }
    return ClusterConfig.accepts(url);
  }

  /** Describes the {@code sherd.*} options. */
  @Override
  public DriverPropertyInfo[] getPropertyInfo(@Nullable String url, @Nullable Properties info) {
    return ClusterConfig.describeOptions(url == null ? "" : url, orEmpty(info));
  }

  @Override
  public int getMajorVersion() {
    return DriverVersion.MAJOR;
  }

  @Override
  public int getMinorVersion() {
    return DriverVersion.MINOR;
  }

  /** Returns false: Sherd refuses what it cannot answer as one database would. */
  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw logsThroughSlf4j();
  }

  static SQLFeatureNotSupportedException logsThroughSlf4j() {
    return new SQLFeatureNotSupportedException(
        "Sherd logs through SLF4J.", SqlState.REFUSED.code());
  }

  private static Properties orEmpty(@Nullable Properties info) {
    return info == null ? new Properties() : info;
  }
}
