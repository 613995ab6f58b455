package dev.sherd;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool.PoolInitializationException;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.engine.ClusterWatch;
import dev.sherd.internal.result.SelfWrapper;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.telemetry.Meters;
import dev.sherd.internal.telemetry.Spans;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.logging.Logger;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * A pool of connections to one cluster.
 *
 * <pre>{@code
 * try (SherdDataSource shop = new SherdDataSource("jdbc:sherd:sqlite:data/shop{0..3}.db");
 *     Connection connection = shop.getConnection()) {
 *   ...
 * }
 * }</pre>
 *
 * <p>The pool counts logical connections. They borrow physical ones only while they need them, and
 * {@code sherd.maxConnectionsPerShard} caps those. The first successful {@code getConnection}
 * starts the pool and fixes the settings; a setter called later throws {@link
 * IllegalStateException}. This class is safe for use by many threads.
 */
public final class SherdDataSource implements DataSource, AutoCloseable {
  private final HikariConfig settings = new HikariConfig();
  private final Properties properties = new Properties();

  /** Keyed by everything that opens a connection, so other credentials never share a pool. */
  private final Map<ClusterConfig, HikariDataSource> pools = new HashMap<>();

  /** Guards the fields, and keeps {@link #close} from missing a pool that is just starting. */
  private final ReentrantLock lock = new ReentrantLock();

  private volatile @Nullable HikariDataSource defaultPool;
  private volatile @Nullable String url;
  private volatile @Nullable PrintWriter logWriter;
  private volatile boolean closed;

  /** By the kind of telemetry, what watches this data source's clusters. */
  private final Map<String, ClusterWatch> watches = new HashMap<>();

  private final Set<ClusterConfig> configs = ConcurrentHashMap.newKeySet();

  /** Creates a data source that needs {@link #setUrl} before use. */
  public SherdDataSource() {
    settings.setMaximumPoolSize(10);

    settings.setMinimumIdle(1);
  }

  /** Creates a data source for a {@code jdbc:sherd:} URL. Nothing is opened yet. */
  public SherdDataSource(String url) {
    this();
    this.url = url;
  }

  /**
   * Borrows a connection. Closing it rolls back unfinished work and returns it to the pool.
   *
   * @throws SQLException if the cluster cannot be opened, no connection comes free within the
   *     connection time-out, or this data source is closed
   */
  @Override
  public Connection getConnection() throws SQLException {
    HikariDataSource pool = defaultPool;
    if (pool == null || closed) {
      pool = pool(Map.of());
      defaultPool = pool;
    }
    return borrow(pool);
  }

  /**
   * Borrows a connection from a separate pool, opened with exactly these credentials.
   *
   * @throws SQLException also if the URL carries credentials, since those would override these
   */
  @Override
  public Connection getConnection(@Nullable String user, @Nullable String password)
      throws SQLException {
    Map<String, @Nullable String> credentials = new HashMap<>();
    credentials.put("user", user);
    credentials.put("password", password);
    return borrow(pool(credentials));
  }

  /** The pool resets what JDBC's setters changed, but not what SET, PRAGMA or BEGIN did. */
  private static Connection borrow(HikariDataSource pool) throws SQLException {
    Connection connection = pool.getConnection();
    try {
      connection.unwrap(SherdConnection.class).endRequest();
      return connection;
    } catch (SQLException e) {
      pool.evictConnection(connection);
      throw e;
    }
  }

  private HikariDataSource pool(Map<String, ? extends @Nullable String> credentials)
      throws SQLException {
    lock.lock();
    try {
      if (closed) {
        throw SqlState.CONNECTION_CLOSED.error("The data source is closed.");
      }
      ClusterConfig config = config(credentials);
      HikariDataSource pool = pools.get(config);
      if (pool == null) {
        pool = start(config);
        pools.put(config, pool);
      }
      return pool;
    } finally {
      lock.unlock();
    }
  }

  private ClusterConfig config(Map<String, ? extends @Nullable String> credentials)
      throws SQLException {
    String address = url;
    if (address == null) {
      throw SqlState.CANNOT_CONNECT.error("The data source has no URL. Call setUrl first.");
    }
    Properties info = new Properties();
    info.putAll(properties);
    credentials.forEach((name, value) -> assign(info, name, value));
    ClusterConfig config = ClusterConfig.parse(address, info);
    if (!credentials.isEmpty() && config.urlHasCredentials()) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL carries credentials, which would override those given to getConnection. Move"
              + " them to setUser and setPassword.");
    }
    return config;
  }

  private HikariDataSource start(ClusterConfig config) throws SQLException {
    HikariConfig poolConfig = new HikariConfig();
    settings.copyStateTo(poolConfig);
    poolConfig.setDataSource(new DriverSource(config));
    configs.add(config);
    try {
      return new HikariDataSource(poolConfig);
    } catch (PoolInitializationException e) {
      if (e.getCause() instanceof SQLException cause) {
        throw cause;
      }
      throw SqlState.CANNOT_CONNECT.error("Cannot open " + config + ": " + e.getMessage(), e);
    }
  }

  /** Closes every connection, borrowed ones too, and ends the pool's threads. Safe to repeat. */
  @Override
  public void close() {
    lock.lock();
    try {
      closed = true;
      pools.values().forEach(HikariDataSource::close);
      watches.values().forEach(ClusterWatch::close);
    } finally {
      lock.unlock();
    }
  }

  private void configure(Runnable change) {
    lock.lock();
    try {
      if (!pools.isEmpty()) {
        throw new IllegalStateException("The pool has started, so its settings are fixed.");
      }
      change.run();
    } finally {
      lock.unlock();
    }
  }

  private static void assign(Properties target, String name, @Nullable Object value) {
    if (value == null) {
      target.remove(name);
    } else {
      target.put(name, value);
    }
  }

  /** Returns the URL as it was set. */
  public @Nullable String getUrl() {
    return url;
  }

  /** Sets the {@code jdbc:sherd:} URL. */
  public void setUrl(String url) {
    configure(() -> this.url = url);
  }

  /** Returns the user that {@link #setUser} set. */
  public @Nullable String getUser() {
    return properties.getProperty("user");
  }

  /** Sets the user for every shard. */
  public void setUser(@Nullable String user) {
    setProperty("user", user);
  }

  /** Sets the password for every shard. */
  public void setPassword(@Nullable String password) {
    setProperty("password", password);
  }

  /** Sets a {@code sherd.*} option or an option of the backend's driver; null removes it. */
  public void setProperty(String name, @Nullable Object value) {
    configure(() -> assign(properties, name, value));
  }

  /**
   * Records the cluster's and the pool's metrics in a Micrometer {@code MeterRegistry}. The
   * parameter is an Object so that this class works without Micrometer.
   */
  public void setMeterRegistry(Object registry) {
    watch(
        "meters",
        () -> {
          settings.setMetricRegistry(registry);
          return Meters.watch(registry, configs::contains);
        });
  }

  /**
   * Makes spans with an {@code OpenTelemetry}. The parameter is an Object so that this class works
   * without that library.
   */
  public void setOpenTelemetry(Object telemetry) {
    watch("spans", () -> Spans.watch(telemetry, configs::contains));
  }

  private void watch(String kind, Supplier<ClusterWatch> starting) {
    configure(() -> Jdbc.discard(watches.put(kind, starting.get())));
  }

  /** Returns the most logical connections that are open at once. */
  public int getMaximumPoolSize() {
    return settings.getMaximumPoolSize();
  }

  /** Sets the most logical connections that are open at once. The default is 10. */
  public void setMaximumPoolSize(int size) {
    configure(() -> settings.setMaximumPoolSize(size));
  }

  /** Returns how many idle connections are kept ready. */
  public int getMinimumIdle() {
    return settings.getMinimumIdle();
  }

  /** Sets how many idle connections are kept ready. The default is 1. */
  public void setMinimumIdle(int size) {
    configure(() -> settings.setMinimumIdle(size));
  }

  /** Returns how many milliseconds {@code getConnection} waits for a free connection. */
  public long getConnectionTimeout() {
    return settings.getConnectionTimeout();
  }

  /**
   * Sets the wait for a free connection: at least 250 ms, or 0 for no limit. The default is 30 s.
   */
  public void setConnectionTimeout(long millis) {
    configure(() -> settings.setConnectionTimeout(millis));
  }

  /** Returns after how many milliseconds a spare idle connection is closed. */
  public long getIdleTimeout() {
    return settings.getIdleTimeout();
  }

  /** Sets when a spare idle connection is closed; 0 means never. The default is 10 minutes. */
  public void setIdleTimeout(long millis) {
    configure(() -> settings.setIdleTimeout(millis));
  }

  /** Returns the age in milliseconds at which a connection is replaced. */
  public long getMaxLifetime() {
    return settings.getMaxLifetime();
  }

  /** Sets the age at which a connection is replaced; 0 means never. The default is 30 minutes. */
  public void setMaxLifetime(long millis) {
    configure(() -> settings.setMaxLifetime(millis));
  }

  /** Returns the connection time-out in seconds. */
  @Override
  public int getLoginTimeout() {
    long millis = getConnectionTimeout();
    // HikariCP stores "no limit" as the largest int.
    return millis == Integer.MAX_VALUE ? 0 : (int) ((millis + 999) / 1000);
  }

  /** Sets the connection time-out in seconds. */
  @Override
  public void setLoginTimeout(int seconds) {
    setConnectionTimeout(seconds * 1000L);
  }

  @Override
  public @Nullable PrintWriter getLogWriter() {
    return logWriter;
  }

  /** Keeps the writer but prints nothing to it: Sherd logs through SLF4J. */
  @Override
  public void setLogWriter(@Nullable PrintWriter writer) {
    logWriter = writer;
  }

  @Override
  public Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw SherdDriver.logsThroughSlf4j();
  }

  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    return SelfWrapper.unwrap(this, type);
  }

  @Override
  public boolean isWrapperFor(Class<?> type) {
    return type.isInstance(this);
  }
}
