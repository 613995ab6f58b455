package dev.sherd.internal.backend.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Backups;
import dev.sherd.internal.backend.DdlRules;
import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.SessionSupport;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.TableCloner;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.backend.WriteRules;
import dev.sherd.internal.backend.WriterLock;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.ddl.change.StoredObjects;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.sqlite.SqliteDialect;
import dev.sherd.internal.dialect.sqlite.SqliteDialect.DateStorage;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Parser;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.locks.LockSupport;

/** SQLite files, through sqlite-jdbc. */
public final class SqliteBackend implements Backend, Backend.SideDatabases {
  static final int BUSY = 5;

  static final int ERROR = 1;
  private static final int LOCKED = 6;
  private static final int READ_ONLY = 8;
  static final int CONSTRAINT = 19;
  private static final int OPEN_READ_WRITE = 2;
  private static final int OPEN_CREATE = 4;
  private static final int OPEN_URI = 64;
  private static final String PREFIX = "jdbc:sqlite:";
  private static final String ARTIFACT = "org.xerial:sqlite-jdbc";

  private final ClusterConfig config;
  private final SessionSupport sessions = new SqliteSessions();
  private final TransactionRules transactions = new SqliteTransactions();
  private final List<Path> files = new ArrayList<>();
  private final SqliteDialect dialect;
  private final Duration busyTimeout;
  private final WriterLock writerLock;
  private final SqliteStorage storage;
  private final GeneratedKeys keys;
  private final WriteRules writes = new SqliteWrites();
  private final SqliteValues values = new SqliteValues();

  public SqliteBackend(ClusterConfig config) throws SQLException {
    this.config = config;
    for (String url : config.shardUrls()) {
      files.add(fileOf(url));
    }
    if (files.stream().distinct().count() < files.size()) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL names one file twice. Give each shard a file of its own.");
    }
    dialect = new SqliteDialect(dateStorage());
    storage = new SqliteStorage(dialect.syntax());
    keys = new SqliteKeys(dialect.syntax());
    String timeout = option("busy_timeout", "3000");
    if (!timeout.matches("\\d{1,9}")) {
      throw SqlState.CANNOT_CONNECT.error(
          "busy_timeout must be a number of milliseconds, not '" + timeout + "'.");
    }
    busyTimeout = Duration.ofMillis(Long.parseLong(timeout));
    writerLock =
        new WriterLock(
            beside("-sherd-lock"),
            busyTimeout,
            !option("transaction_mode", "deferred").equals("deferred"));
  }

  private static Path fileOf(String url) throws SQLException {
    String name = url.substring(PREFIX.length()).replaceFirst("\\?.*", "");
    if (name.isEmpty()
        || name.contains(":memory:")
        || name.startsWith(":resource:")
        || url.contains("mode=memory")) {
      throw SqlState.CANNOT_CONNECT.error(
          "A SQLite shard must be a file, since several connections share it. For a test, use a"
              + " temporary folder.");
    }
    try {
      if (name.startsWith("file:")) {
        name =
            URLDecoder.decode(
                name.replaceFirst("^file:(//(localhost)?)?", "").replace("+", "%2B"), UTF_8);
      }
      return Path.of(name).toAbsolutePath().normalize();
    } catch (IllegalArgumentException e) {
      throw SqlState.CANNOT_CONNECT.error(
          "'" + name + "' is not a file name: " + e.getMessage(), e);
    }
  }

  private DateStorage dateStorage() {
    if (!option("date_class", "integer").equals("integer")) {
      return DateStorage.FORMATTED;
    }
    return option("date_precision", "").equals("seconds")
        ? DateStorage.SECONDS
        : DateStorage.MILLISECONDS;
  }

  private String option(String name, String otherwise) {
    return Syntax.lowerAscii(Objects.requireNonNullElse(config.backendOption(name), otherwise));
  }

  private Path beside(String suffix) {
    return Path.of(files.get(0) + suffix);
  }

  @Override
  public Dialect start(Connection connection) {
    return dialect;
  }

  @Override
  public Connection connect(int shard) throws SQLException {
    if (!exists(shard)) {
      throw lost(fileOf(config.shardUrl(shard)));
    }
    Connection connection = open(config.shardUrl(shard), properties(), false);
    try {
      if (shard > 0) {
        // Otherwise the triggers that journal a transaction would miss the rows that REPLACE
        // deletes.
        Jdbc.execute(connection, "PRAGMA recursive_triggers = ON");
      }
      return connection;
    } catch (SQLException e) {
      Jdbc.discard(connection);
      throw e;
    }
  }

  @Override
  public boolean exists(int shard) {
    try {
      return Files.exists(fileOf(config.shardUrl(shard)));
    } catch (SQLException noFile) {
      return false;
    }
  }

  /**
   * Relative to shard 0, so that a copy of the folder does not reach back to the original's files.
   */
  @Override
  public String portable(String location) throws SQLException {
    return requireNonNull(files.get(0).getParent())
        .relativize(fileOf(PREFIX + location))
        .toString();
  }

  @Override
  public String resolve(String portable) {
    return files.get(0).resolveSibling(portable).normalize().toString();
  }

  @Override
  public void create(int shard) throws SQLException {
    Path file = fileOf(config.shardUrl(shard));
    try {
      Files.createDirectories(requireNonNull(file.getParent()));
    } catch (IOException e) {
      throw SqlState.CANNOT_CONNECT.error("Cannot create the folder of " + file + ": " + e, e);
    }
    open(config.shardUrl(shard), properties(), true).close();
  }

  @Override
  public SideDatabases sideDatabases() {
    return this;
  }

  @Override
  public void createCounters() throws SQLException {
    openCounters(true).close();
  }

  @Override
  public Connection connectCounters() throws SQLException {
    return openCounters(false);
  }

  /** Keys are leased while the caller's own transaction may be writing any shard. */
  private Connection openCounters(boolean create) throws SQLException {
    Path file = beside("-sherd");
    if (!create && !Files.exists(file)) {
      throw lost(file);
    }
    Properties properties = new Properties();
    properties.setProperty("busy_timeout", "30000");
    // With a rollback journal, only this level keeps a lease through a power cut.
    properties.setProperty("synchronous", "EXTRA");
    if ("wal".equalsIgnoreCase(config.backendOption("journal_mode"))) {
      properties.setProperty("journal_mode", "WAL");
    }
    return open(PREFIX + file, properties, create);
  }

  /** A private database that spills to a temporary file, which SQLite deletes. */
  @Override
  public Connection connectScratch() throws SQLException {
    Properties properties = new Properties();
    for (String name :
        List.of("date_class", "date_precision", "date_string_format", "case_sensitive_like")) {
      String value = config.backendOption(name);
      if (value != null) {
        properties.setProperty(name, value);
      }
    }
    properties.setProperty("jdbc.get_generated_keys", "false");
    Connection connection = Jdbc.connect(PREFIX + ":memory:", properties, ARTIFACT);
    Jdbc.execute(connection, "PRAGMA temp_store = FILE");
    Jdbc.execute(connection, "PRAGMA temp.cache_size = -32768");
    return connection;
  }

  private Properties properties() {
    Properties properties = config.backendProperties();
    // In any other mode the driver would keep every file locked between commits. The writer lock
    // gives the application that mode instead.
    properties.setProperty("transaction_mode", "deferred");
    // The driver would otherwise run a query after each insert.
    properties.setProperty("jdbc.get_generated_keys", "false");
    return properties;
  }

  private Connection open(String url, Properties properties, boolean create) throws SQLException {
    properties.putIfAbsent(
        "open_mode", Integer.toString(OPEN_READ_WRITE | OPEN_URI | (create ? OPEN_CREATE : 0)));
    Connection connection = Jdbc.connect(url, properties, ARTIFACT);
    try {
      if (config.backendOption("journal_mode") == null && !connection.isReadOnly()) {
        useWal(connection);
      }
      return connection;
    } catch (SQLException e) {
      Jdbc.discard(connection);
      throw e;
    }
  }

  /** Switching needs the file to itself, and SQLite does not wait for that as it does for locks. */
  private void useWal(Connection connection) throws SQLException {
    long deadline = System.nanoTime() + busyTimeout.toNanos();
    while (true) {
      try {
        Jdbc.execute(connection, "PRAGMA journal_mode = WAL");
        return;
      } catch (SQLException e) {
        if (e.getErrorCode() != BUSY || System.nanoTime() - deadline > 0) {
          throw e;
        }
        LockSupport.parkNanos(2_000_000);
      }
    }
  }

  private static SQLException lost(Path file) {
    return SqlState.CANNOT_CONNECT.error(
        "The file "
            + file
            + " of this cluster is missing. Restore it; Sherd will not make it anew.");
  }

  @Override
  public WriterLock writerLock() {
    return writerLock;
  }

  @Override
  public Path commitFlags() {
    return beside("-sherd-commit");
  }

  @Override
  public String databaseName() {
    return "main";
  }

  /** SQLite has one code for all these faults, so only its text tells them apart. */
  @Override
  public FailureKind classify(SQLException error) {
    String message = String.valueOf(error.getMessage());
    if (message.contains("SQLITE_BUSY_SNAPSHOT")) {
      return FailureKind.CONFLICT;
    }
    if (message.contains("SQLITE_CONSTRAINT_PRIMARYKEY")
        || message.contains("SQLITE_CONSTRAINT_UNIQUE")) {
      return FailureKind.DUPLICATE_KEY;
    }
    if (error.getErrorCode() == ERROR
        && (message.contains("no such ") || message.contains("has no column"))) {
      return FailureKind.MISSING_OBJECT;
    }
    if (error.getErrorCode() == ERROR
        && (message.contains("already exists") || message.contains("duplicate column"))) {
      return FailureKind.DUPLICATE_OBJECT;
    }
    return switch (error.getErrorCode()) {
      case BUSY, LOCKED -> FailureKind.LOCK_TIMEOUT;
      case READ_ONLY -> FailureKind.READ_ONLY;
      case CONSTRAINT ->
          message.contains("empty stand-in") ? FailureKind.STAND_IN : FailureKind.CONSTRAINT;
      default -> FailureKind.ofState(error.getSQLState());
    };
  }

  /**
   * sqlite-jdbc's execute silently stops after one. A script that starts with DDL is surely meant.
   */
  @Override
  public boolean runsSeveralStatements(Tokens first, boolean forCount) {
    return forCount || !Parser.handles(first);
  }

  @Override
  public String foreignKeysQuery() {
    return "PRAGMA foreign_keys";
  }

  @Override
  public SQLException violation(Table child, ForeignKey key, boolean byParent) {
    return new SQLException(
        "[SQLITE_CONSTRAINT_FOREIGNKEY] A foreign key constraint failed (FOREIGN KEY constraint failed) ["
            + child.name()
            + " ("
            + String.join(", ", key.columns())
            + ") refers to "
            + key.parent()
            + "]",
        null,
        CONSTRAINT);
  }

  @Override
  public String defaultsQuery() {
    return "SELECT 'encoding ' || encoding FROM pragma_encoding";
  }

  @Override
  public boolean isRemote() {
    return false;
  }

  @Override
  public GeneratedKeys keys() {
    return keys;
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
    return storage;
  }

  @Override
  public Values values() {
    return values;
  }

  @Override
  public DdlRules ddl() {
    return new SqliteDdlRules();
  }

  @Override
  public StoredObjects code(Jdbc.Runner shard) {
    return new SqliteCode(shard, dialect.syntax());
  }

  @Override
  public TableCloner cloner() {
    return new SqliteTableCloner();
  }

  @Override
  public boolean scrolls() {
    return false;
  }

  @Override
  public boolean preparesSeveralStatements() {
    return false;
  }

  @Override
  public Backups backups() {
    return new SqliteBackups(
        shard -> shard == Backups.COUNTERS ? beside("-sherd") : fileOf(config.shardUrl(shard)));
  }
}
