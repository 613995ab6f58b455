package dev.sherd.internal.backend.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Backups;
import dev.sherd.internal.backend.ConnectionDefaults;
import dev.sherd.internal.backend.DdlRules;
import dev.sherd.internal.backend.DynamicSql;
import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.ServerCommits;
import dev.sherd.internal.backend.ServerVersions;
import dev.sherd.internal.backend.SessionSupport;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.TableCloner;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.backend.WriteRules;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.ddl.change.StoredObjects;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.mysql.MySqlDialect;
import dev.sherd.internal.dialect.mysql.MySqlSettings;
import dev.sherd.internal.dialect.mysql.MySqlTimes;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** MariaDB and MySQL servers, through mariadb-java-client or Connector/J. */
public final class MySqlBackend implements Backend {
  static final int LOCK_WAIT_TIMEOUT = 1205;

  static final int DEADLOCK = 1213;
  static final int XA_DEADLOCK = 1614;
  private static final int XA_STATE = 1399;
  private static final int ROW_IS_REFERENCED = 1451;
  private static final int NO_REFERENCED_ROW = 1452;
  static final int CHANGED_SINCE_READ = 1020;
  static final int LOCK_TABLE_FULL = 1206;
  private static final int DEFINITION_CHANGED = 1412;
  private static final int ENGINE_DEFINITION_CHANGED = 159;
  private static final int CANNOT_REOPEN = 1137;
  private static final int TOO_MANY_CONNECTIONS = 1040;
  private static final int TOO_MANY_PREPARED = 1461;
  private static final int ACCESS_DENIED = 1227;
  private static final int FORBIDDEN_BY_OPTION = 1290;
  private static final int NEWEST_MARIADB = 11;
  private static final int NEWEST_MYSQL = 9;

  /**
   * A bulk statement tells no count, and a silent reconnect would lose one shard's part of a
   * transaction. For the fetch size see {@link ConnectionDefaults}.
   */
  private static final Map<String, String> KEPT_OPTIONS =
      Map.of(
          "useBulkStmts",
          "false",
          "autoReconnect",
          "false",
          "autoReconnectForPools",
          "false",
          "transactionReplay",
          "false",
          "defaultFetchSize",
          "0");

  private static final String CONNECT_TIMEOUT_MILLIS = "5000";

  /** Drivers quote a URL that they cannot read, or a part of it. */
  private static final Pattern QUOTES_URL =
      Pattern.compile("(?i)\\burl\\b|connection string|jdbc:|password=|port value|host:port");

  private static final int CANNOT_BE_PREPARED = 1295;

  private final ClusterConfig config;
  private final SessionSupport sessions;
  private final TransactionRules transactions = new MySqlTransactions();
  private final MySqlWrites writes;
  private final ConnectionDefaults defaults;
  private final boolean mariaDbDriver;
  private final MySqlCommits commits = new MySqlCommits(() -> started().settings().mariaDb());
  private volatile @Nullable Started started;

  /** By shard, the host of its list that was last found to be the primary. */
  private final Map<Integer, String> primaries = new ConcurrentHashMap<>();

  private record Started(MySqlSettings settings, MySqlStorage storage, MySqlValues values) {}

  public MySqlBackend(ClusterConfig config) throws SQLException {
    this.config = config;
    this.sessions = new MySqlSessions(config, () -> started().settings().mariaDb());
    this.mariaDbDriver = config.scheme().equals("mariadb");
    this.writes = new MySqlWrites(!isOn(config.backendOption("useAffectedRows")));
    this.defaults =
        new ConnectionDefaults(
            !"false".equalsIgnoreCase(config.backendOption("autocommit")),
            ConnectionDefaults.fetchSize(config, "defaultFetchSize"),
            false);
    if (ConnectionDefaults.fetchSize(config, "maxRows") > 0) {
      throw SqlState.REFUSED.error(
          "The option maxRows would also cut off the rows that Sherd reads for itself. Use Statement.setMaxRows.");
    }
  }

  /** MariaDB's driver takes an option with no value for true. */
  private static boolean isOn(@Nullable String option) {
    return option != null && option.matches("(?i)true|yes|1|");
  }

  @Override
  public DynamicSql dynamicSql() {
    return new MySqlDynamicSql();
  }

  @Override
  public ConnectionDefaults connectionDefaults() {
    return defaults;
  }

  @Override
  public Dialect start(Connection connection) throws SQLException {
    String sql =
        "SELECT VERSION(), @@sql_mode, @@lower_case_table_names, DATABASE(),"
            + " @@character_set_client, @@character_set_connection";
    MySqlBackups.requireWhole(connection);
    MySqlTimes times = MySqlTimeProbe.learn(connection, config, mariaDbDriver);
    boolean needsKeys =
        !Jdbc.list(
                connection,
                row -> true,
                "SHOW VARIABLES WHERE variable_name IN ('sql_require_primary_key', 'innodb_force_primary_key') AND value = 'ON'")
            .isEmpty();
    MySqlSettings settings =
        requireNonNull(Jdbc.first(connection, row -> settings(row, times, needsKeys), sql));
    ServerVersions.warnIfNewer(connection, settings.mariaDb() ? NEWEST_MARIADB : NEWEST_MYSQL);
    MySqlDialect dialect = new MySqlDialect(settings);
    MySqlValues values = new MySqlValues(settings.mariaDb(), mariaDbDriver);
    started =
        new Started(
            settings,
            new MySqlStorage(settings.mariaDb(), dialect.syntax(), values, dialect.ddl()),
            values);
    return dialect;
  }

  private MySqlSettings settings(ResultSet row, MySqlTimes times, boolean needsKeys)
      throws SQLException {
    String current = row.getString(4);
    if (current == null) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL names no database. Put one after each shard's host, as in "
              + config.scheme()
              + "://db{0..3}/shop.");
    }
    if (!row.getString(5).equals("utf8mb4") || !row.getString(6).equals("utf8mb4")) {
      throw SqlState.REFUSED.error(
          "The connection's character set is not utf8mb4, so keys could change on their way to the"
              + " server. Take characterEncoding and connectionCollation out of the URL; columns"
              + " can keep their own character sets.");
    }
    return new MySqlSettings(
        row.getString(1).contains("MariaDB"),
        MySqlSettings.versionOf(row.getString(1)),
        MySqlSettings.modesOf(row.getString(2)),
        row.getInt(3) == 0,
        firstDatabase(current),
        times,
        mariaDbDriver,
        needsKeys);
  }

  /** The connection at hand may be to another shard. A name given as an option is that of all. */
  private String firstDatabase(String current) {
    String location = config.shardName(0);
    int slash = location.indexOf('/', location.indexOf("//") + 2);
    String name = slash < 0 ? "" : location.substring(slash + 1);
    if (name.isEmpty()) {
      return current;
    }
    return mariaDbDriver ? name : URLDecoder.decode(name, UTF_8);
  }

  private Started started() {
    return requireNonNull(started, "the backend has not been started");
  }

  @Override
  public Connection connect(int shard) throws SQLException {
    String url = config.shardUrl(shard, KEPT_OPTIONS);
    List<String> hosts = config.candidateHosts(shard);
    return hosts.isEmpty() ? connect(shard, url) : connectToPrimary(shard, url, hosts);
  }

  /** Both drivers would take the first host that answers, even a replica. */
  private Connection connectToPrimary(int shard, String url, List<String> hosts)
      throws SQLException {
    SQLException failure =
        SqlState.CANNOT_CONNECT.error("Every host is read-only, so none is the primary.");
    String last = primaries.getOrDefault(shard, "");
    for (String host :
        hosts.stream().sorted(Comparator.comparing(each -> !each.equals(last))).toList()) {
      Connection connection = null;
      try {
        connection = connect(shard, url.replace(String.join(",", hosts), host));
        if (!Jdbc.list(connection, row -> row.getBoolean(1), "SELECT @@read_only").get(0)) {
          primaries.put(shard, host);
          return connection;
        }
      } catch (SQLException e) {
        failure = e;
      }
      Jdbc.discard(connection);
    }
    throw failure;
  }

  private Connection connect(int shard, String url) throws SQLException {
    Properties properties = config.backendProperties();
    if (config.backendOption("connectTimeout") == null) {
      properties.setProperty("connectTimeout", CONNECT_TIMEOUT_MILLIS);
    }
    if (mariaDbDriver) {
      // So that a table of shard 0, too, tells the key of every row.
      properties.putIfAbsent("returnMultiValuesGeneratedIds", "true");
    }
    Connection connection;
    try {
      connection =
          Jdbc.connect(
              url,
              properties,
              mariaDbDriver
                  ? "org.mariadb.jdbc:mariadb-java-client"
                  : "com.mysql:mysql-connector-j");
    } catch (SQLException e) {
      throw e.getErrorCode() <= 0 && quotesUrl(e) ? unreadableUrl(shard) : e;
    } catch (RuntimeException e) {
      throw unreadableUrl(shard);
    }
    try {
      connection.setAutoCommit(true);
      // A shard's stream waits while the application reads those of the shards before it.
      Jdbc.execute(connection, "SET SESSION net_write_timeout = 31536000");
      if (!connection.getMetaData().getDatabaseProductVersion().contains("MariaDB")) {
        keepBranchesAttached(connection);
      }
      return connection;
    } catch (SQLException e) {
      Jdbc.discard(connection);
      throw e;
    }
  }

  /** A branch that leaves its connection when prepared may not use temporary tables. */
  private static void keepBranchesAttached(Connection connection) throws SQLException {
    try {
      Jdbc.execute(connection, "/*!80029 SET SESSION xa_detach_on_prepare = OFF */");
    } catch (SQLException e) {
      if (e.getErrorCode() != ACCESS_DENIED) {
        throw e;
      }
    }
  }

  private static boolean quotesUrl(@Nullable Throwable error) {
    return error != null
        && (QUOTES_URL.matcher(String.valueOf(error.getMessage())).find()
            || quotesUrl(error.getCause()));
  }

  private SQLException unreadableUrl(int shard) {
    return SqlState.CANNOT_CONNECT.error(
        "The driver cannot read the URL of shard "
            + shard
            + " ("
            + config.shardName(shard)
            + "). Its message is left out, since it may show a password. Check the options, and"
            + " give a password with unusual characters as a property.");
  }

  @Override
  public String databaseName() {
    return started().settings().database();
  }

  @Override
  public ServerCommits serverCommits() {
    return commits;
  }

  @Override
  public FailureKind classify(SQLException error) {
    return switch (error.getErrorCode()) {
      // Unknown table, column, key column, index, view, routine or constraint.
      case 1051, 1054, 1072, 1091, 1146, 1176, 1305, 3821, 3940 -> FailureKind.MISSING_OBJECT;
      // A union's arms differ in width, as partitions do while a column is added or dropped.
      case 1222 -> FailureKind.MISSING_OBJECT;
      // Table, column, index, primary key, routine, foreign key or check exists.
      case 1050, 1060, 1061, 1068, 1304, 1826, 3822 -> FailureKind.DUPLICATE_OBJECT;
      // MariaDB has no code of its own for the name of a foreign key that is taken.
      case 1005 ->
          String.valueOf(error.getMessage()).contains("errno: 121")
              ? FailureKind.DUPLICATE_OBJECT
              : FailureKind.OTHER;
      case 1022, 1062, 1586 -> FailureKind.DUPLICATE_KEY;
      case DEADLOCK,
          XA_DEADLOCK,
          CHANGED_SINCE_READ,
          DEFINITION_CHANGED,
          ENGINE_DEFINITION_CHANGED ->
          FailureKind.CONFLICT;
      // With NOWAIT, and a deadlock among named locks, which ends no transaction.
      case LOCK_WAIT_TIMEOUT, 3572, 3058 -> FailureKind.LOCK_TIMEOUT;
      // Server shutting down, connection killed.
      case 1053, 1927 -> FailureKind.CONNECTION_LOST;
      // A primary that has stepped down keeps its connections.
      case FORBIDDEN_BY_OPTION ->
          !primaries.isEmpty() && String.valueOf(error.getMessage()).contains("read-only")
              ? FailureKind.CONNECTION_LOST
              : FailureKind.OTHER;
      case ROW_IS_REFERENCED, NO_REFERENCED_ROW -> FailureKind.FOREIGN_KEY;
      default -> {
        if (String.valueOf(error.getSQLState()).startsWith("08")) {
          yield FailureKind.CONNECTION_LOST;
        }
        yield String.valueOf(error.getMessage()).contains(MySqlStorage.GUARD)
            ? FailureKind.STAND_IN
            : FailureKind.ofState(error.getSQLState());
      }
    };
  }

  @Override
  public String advice(SQLException error) {
    return switch (error.getErrorCode()) {
      case DEFINITION_CHANGED, ENGINE_DEFINITION_CHANGED ->
          "A partition is newer than this transaction's snapshot. Retry the transaction, or use"
              + " READ COMMITTED.";
      case CANNOT_REOPEN ->
          "MySQL cannot read gathered rows twice in one statement. Filter by the distribution key,"
              + " or write the subquery out at each use.";
      case XA_STATE -> "It cannot commit by itself in a transaction that has used another shard.";
      case TOO_MANY_CONNECTIONS -> "Raise max_connections, or set sherd.maxConnectionsPerShard.";
      case TOO_MANY_PREPARED ->
          "A statement is prepared for each partition. Raise max_prepared_stmt_count, or turn"
              + " useServerPrepStmts off.";
      default -> "";
    };
  }

  /** Connector/J reads a whole result at once unless it is asked for one row at a time. */
  @Override
  public int streamingFetchSize(int wanted) {
    return config.scheme().equals("mysql") ? Integer.MIN_VALUE : wanted;
  }

  @Override
  public boolean runsSeveralStatements(Tokens first, boolean forCount) {
    return Boolean.parseBoolean(config.backendOption("allowMultiQueries"));
  }

  @Override
  public String foreignKeysQuery() {
    return "SELECT @@foreign_key_checks";
  }

  @Override
  public SQLException violation(Table child, ForeignKey key, boolean byParent) {
    return SqlState.exception(
        "Cannot %s: a foreign key constraint fails (`%s`.`%s`, CONSTRAINT `%s` FOREIGN KEY (`%s`) REFERENCES `%s` (`%s`))"
            .formatted(
                byParent ? "delete or update a parent row" : "add or update a child row",
                databaseName(),
                child.name(),
                key.name(),
                String.join("`, `", key.columns()),
                key.parent(),
                String.join("`, `", key.parentColumns())),
        "23000",
        byParent ? ROW_IS_REFERENCED : NO_REFERENCED_ROW,
        null);
  }

  /**
   * A zone's name changes with the season in which its server was started, so its offsets count.
   */
  @Override
  public String defaultsQuery() {
    return "SELECT CONCAT('collation ', @@collation_database, ', time zone ', TIME(FROM_UNIXTIME(1736942400)), ' in January and ',"
        + " TIME(FROM_UNIXTIME(1752580800)), ' in July at noon UTC, sql_mode ', @@sql_mode)";
  }

  @Override
  public boolean isRemote() {
    return true;
  }

  /** Connector/J describes a write without asking its server. */
  @Override
  public void checkUndescribed(Connection connection, String sql) throws SQLException {
    try {
      if (!mariaDbDriver) {
        Jdbc.update(connection, "PREPARE sherd_check FROM ?", sql);
        Jdbc.execute(connection, "DEALLOCATE PREPARE sherd_check");
      }

    } catch (SQLException e) {
      if (e.getErrorCode() != CANNOT_BE_PREPARED) {
        throw e;
      }
    }
  }

  @Override
  public boolean rollbackDropsScratch() {
    return false;
  }

  @Override
  public GeneratedKeys keys() {
    return writes;
  }

  @Override
  public WriteRules writes() {
    return writes;
  }

  @Override
  public SessionSupport sessions() {
    return sessions;
  }

  @Override
  public TransactionRules transactions() {
    return transactions;
  }

  @Override
  public Storage storage() {
    return started().storage();
  }

  @Override
  public Values values() {
    return started().values();
  }

  @Override
  public DdlRules ddl() {
    return new MySqlDdlRules();
  }

  @Override
  public StoredObjects code(Jdbc.Runner shard) {
    return new MySqlCode(shard, started().storage().syntax());
  }

  @Override
  public TableCloner cloner() {
    return new MySqlTableCloner(storage(), started().storage().syntax());
  }

  @Override
  public Backups backups() {
    return new MySqlBackups(config, started().settings().mariaDb());
  }
}
