package dev.sherd.internal.backend.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.ApiHost;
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
import dev.sherd.internal.dialect.postgres.PostgresDialect;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.QueryExecutor;
import org.postgresql.jdbc.PreferQueryMode;

/** PostgreSQL servers, through pgjdbc. */
public final class PostgresBackend implements Backend {
  private static final String ARTIFACT = "org.postgresql:postgresql";
  private static final Pattern QUOTED_NAME = Pattern.compile("\"(.*)\"");
  private static final int NEWEST_KNOWN = 18;

  /** See {@link ConnectionDefaults}. */
  private static final Map<String, String> KEPT_OPTIONS =
      Map.of("autosave", "never", "defaultRowFetchSize", "0");

  private static final String CANCEL_SECONDS = "2";
  private static final String CONNECT_SECONDS = "3";
  private static final String LOGIN_SECONDS = "15";

  /** Read through JSON, since the columns of pg_database differ between versions. */
  private static final String SETTINGS =
      """
      SELECT CASE to_jsonb(d) ->> 'datlocprovider' WHEN 'i' THEN 'icu' WHEN 'b' THEN 'C' ELSE d.datcollate END,
             current_setting('server_encoding') = 'UTF8',
             current_setting('standard_conforming_strings') = 'on', pg_catalog.pg_is_in_recovery()
      FROM pg_catalog.pg_database d WHERE d.datname = current_database()
      """;

  /** With a place for one more part. The column for an ICU locale has had several names. */
  static final String TEXT_RULES =
      """
      SELECT concat_ws(', ', 'encoding ' || pg_encoding_to_char(encoding), 'collation ' || datcollate,
        to_jsonb(d) ->> 'daticulocale', to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticurules', %s)
      FROM pg_catalog.pg_database d WHERE datname = current_database()
      """;

  private record Started(PostgresStorage storage, PostgresValues values, boolean standby) {}

  private record Settings(
      String collation, boolean utf8, boolean standardStrings, boolean standby) {}

  private final ClusterConfig config;
  private final SessionSupport sessions;
  private final TransactionRules transactions = new PostgresTransactions();
  private final PostgresWrites writes = new PostgresWrites();
  private final String database;
  private final ConnectionDefaults defaults;
  private final PostgresCommits commits = new PostgresCommits();
  private volatile @Nullable Started started;

  public PostgresBackend(ClusterConfig config) throws SQLException {
    this.config = config;
    this.sessions = new PostgresSessions(config);
    this.database = databaseOf(config);
    this.defaults =
        new ConnectionDefaults(
            true,
            ConnectionDefaults.fetchSize(config, "defaultRowFetchSize"),
            "always".equalsIgnoreCase(config.backendOption("autosave")));
  }

  private static String databaseOf(ClusterConfig config) throws SQLException {
    String name = config.shardName(0).replaceFirst("^(jdbc:)?(postgresql:)?(//[^/]*)?/?", "");
    if (name.isEmpty()) {
      return Objects.requireNonNullElse(
          config.backendOption("user"), System.getProperty("user.name"));
    }
    try {
      return URLDecoder.decode(name, UTF_8);
    } catch (IllegalArgumentException e) {
      throw SqlState.CANNOT_CONNECT.error(
          "The database's name in the URL has a stray %. Write it as %25.");
    }
  }

  @Override
  public Dialect start(Connection connection) throws SQLException {
    Settings settings =
        requireNonNull(
            Jdbc.first(
                connection,
                row ->
                    new Settings(
                        row.getString(1), row.getBoolean(2), row.getBoolean(3), row.getBoolean(4)),
                SETTINGS));
    if (!settings.standardStrings()) {
      throw SqlState.REFUSED.error(
          "standard_conforming_strings is off, so Sherd and the server would end strings at"
              + " different places. Turn it on.");
    }
    ServerVersions.warnIfNewer(connection, NEWEST_KNOWN);
    PostgresDialect dialect = new PostgresDialect(database, settings.collation(), settings.utf8());
    PostgresValues values = new PostgresValues(dialect);
    started = new Started(PostgresStorage.locate(connection, values), values, settings.standby());
    return dialect;
  }

  @Override
  public Connection connect(int shard) throws SQLException {
    Properties properties = config.backendProperties();
    if (config.backendOption("connectTimeout") == null
        && config.backendOption("loginTimeout") == null) {
      properties.setProperty("connectTimeout", CONNECT_SECONDS);
      // A server that hangs still accepts the socket.
      properties.setProperty("loginTimeout", LOGIN_SECONDS);
    }
    // A statement that is being cancelled cannot end before the cancel does.
    properties.putIfAbsent("cancelSignalTimeout", CANCEL_SECONDS);
    if (!config.candidateHosts(shard).isEmpty()) {
      // The driver would otherwise take the first that answers, even a standby.
      properties.putIfAbsent("targetServerType", "primary");
    }
    Connection connection = null;
    try {
      connection = Jdbc.connect(url(shard), properties, ARTIFACT);
      return PoolerConnection.ifPooled(
          connection, config.backendOption("prepareThreshold") != null);
    } catch (SQLException e) {
      Jdbc.discard(connection);
      throw withoutUrl(e, shard);
    }
  }

  private String url(int shard) {
    Map<String, String> options = new HashMap<>(KEPT_OPTIONS);
    // Below 0 pgjdbc describes each text first, which breaks those of several statements.
    if (String.valueOf(config.backendOption("prepareThreshold")).startsWith("-")) {
      options.put("prepareThreshold", "1");
    }
    return config.shardUrl(shard, options);
  }

  /** pgjdbc quotes a URL that it cannot parse, password and all, so the cause is dropped too. */
  private SQLException withoutUrl(SQLException error, int shard) {
    String url = url(shard);
    String message = String.valueOf(error.getMessage());
    return message.contains(url)
        ? SqlState.CANNOT_CONNECT.error(message.replace(url, config.shardName(shard)))
        : error;
  }

  @Override
  public String databaseName() {
    return database;
  }

  /** Without the implicit schemas, so the first is the one in which tables are created. */
  @Override
  public List<String> searchPath(Connection connection) throws SQLException {
    List<String> schemas =
        Jdbc.list(connection, row -> row.getString(1), "SELECT unnest(current_schemas(false))");
    return schemas.isEmpty() ? List.of("pg_catalog") : schemas;
  }

  @Override
  public ServerCommits serverCommits() {
    return commits;
  }

  @Override
  public FailureKind classify(SQLException error) {
    String state = String.valueOf(error.getSQLState());
    return switch (state) {
      case "42P01", "42703", "42704", "42883", "3F000" -> FailureKind.MISSING_OBJECT;
      case "42P07", "42701", "42710", "42P06", "42723" -> FailureKind.DUPLICATE_OBJECT;
      case "23505" -> FailureKind.DUPLICATE_KEY;
      case "40001", "40P01" -> FailureKind.CONFLICT;
      case "0A000" ->
          String.valueOf(error.getMessage()).contains("empty stand-in")
              ? FailureKind.STAND_IN
              : FailureKind.UNSUPPORTED;
      case "25006" -> FailureKind.READ_ONLY;
      case "55P03" -> FailureKind.LOCK_TIMEOUT;
      // The server calls a wrong number of parameters a breach of protocol, and carries on.
      case "08P01" -> FailureKind.OTHER;
      case "57P01", "57P02", "57P03", "57P04", "57P05", "25P03", "25P04" ->
          FailureKind.CONNECTION_LOST;
      default -> state.startsWith("08") ? FailureKind.CONNECTION_LOST : FailureKind.ofState(state);
    };
  }

  @Override
  public @Nullable String violatedKey(SQLException duplicate) {
    Matcher name = QUOTED_NAME.matcher(String.valueOf(duplicate.getMessage()));
    return name.find() ? name.group(1) : null;
  }

  @Override
  public String advice(SQLException error) {
    return switch (String.valueOf(error.getSQLState())) {
      case "53200" ->
          "Each partition that a transaction touches takes locks: raise max_locks_per_transaction,"
              + " or read fewer partitions. If prepared transactions ran out, raise"
              + " max_prepared_transactions.";
      case "53300" -> "Raise max_connections, or set sherd.maxConnectionsPerShard.";
      default -> "";
    };
  }

  @Override
  public @Nullable List<Argument> elements(Argument array) throws SQLException {
    return PostgresArrays.elements(array);
  }

  @Override
  public String foreignKeysQuery() {
    return "SELECT current_setting('session_replication_role') <> 'replica'";
  }

  @Override
  public SQLException violation(Table child, ForeignKey key, boolean byParent) {
    String message =
        byParent
            ? "ERROR: update or delete on table \"%s\" violates foreign key constraint \"%s\" on table \"%s\""
                .formatted(key.parent(), key.name(), child.name())
            : "ERROR: insert or update on table \"%s\" violates foreign key constraint \"%s\""
                .formatted(child.name(), key.name());
    return SqlState.exception(message, "23503", 0, null);
  }

  @Override
  public String defaultsQuery() {
    return TEXT_RULES.formatted("'time zone ' || current_setting('TimeZone')");
  }

  @Override
  public Backups backups() {
    return new PostgresBackups(config);
  }

  @Override
  public boolean isRemote() {
    return true;
  }

  /** A question mark can be an operator, which pgjdbc wants doubled. */
  @Override
  public String escapeMarkers(Tokens statement) {
    Edits edits = new Edits(statement);
    for (int i = 0; i < statement.size(); i++) {
      if (statement.get(i).kind() == Token.Kind.MARKER) {
        edits.replace(Span.at(i), "?" + statement.get(i).text());
      }
    }
    return edits.render();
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
    return requireNonNull(started, "not started").storage();
  }

  @Override
  public Values values() {
    return requireNonNull(started, "not started").values();
  }

  @Override
  public DdlRules ddl() {
    return new PostgresDdlRules();
  }

  @Override
  public StoredObjects code(Jdbc.Runner shard) {
    return new PostgresCode(shard);
  }

  @Override
  public TableCloner cloner() {
    return new PostgresTableCloner();
  }

  @Override
  public DynamicSql dynamicSql() {
    return new PostgresDynamicSql();
  }

  @Override
  public ConnectionDefaults connectionDefaults() {
    return defaults;
  }

  @Override
  public @Nullable Object driverApi(Class<?> type, ApiHost host) {
    // By name, since the driver's classes may be out of this class loader's sight.
    return type.getName().matches("org\\.postgresql\\.(PGConnection|core\\.BaseConnection)")
        ? PostgresApi.of(host)
        : null;
  }

  /** Under the simple protocol pgjdbc would run the statement. */
  @Override
  public @Nullable ResultSetMetaData describe(PreparedStatement statement) throws SQLException {
    if (!"simple".equals(config.backendOption("preferQueryMode"))) {
      return statement.getMetaData();
    }
    QueryExecutor executor =
        statement.getConnection().unwrap(BaseConnection.class).getQueryExecutor();
    executor.setPreferQueryMode(PreferQueryMode.EXTENDED);
    try {
      return statement.getMetaData();
    } finally {
      executor.setPreferQueryMode(PreferQueryMode.SIMPLE);
    }
  }

  @Override
  public boolean makesScratchTables() {
    return !requireNonNull(started, "not started").standby();
  }
}
