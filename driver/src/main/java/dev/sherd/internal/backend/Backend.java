package dev.sherd.internal.backend;

import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.StoredObjects;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Tokens;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One kind of database, reached through the driver that the application supplies. Thread-safe. */
public interface Backend {

  /**
   * Databases beside the shards, for what cannot share a file with a transaction that writes it.
   */
  interface SideDatabases {
    /** Makes the database of the key counters, for a new cluster. */
    void createCounters() throws SQLException;

    Connection connectCounters() throws SQLException;

    /** A private database for scratch tables. */
    Connection connectScratch() throws SQLException;
  }

  /** Whether shards are reached over a network, and so can be down or hang. */
  boolean isRemote();

  /**
   * Learns what depends on the server: its version, SQL mode, default schema and collation. Called
   * once, on any shard, before anything below but {@link #connect} and {@link #exists}.
   */
  Dialect start(Connection connection) throws SQLException;

  /** Opens a shard in auto-commit mode, quickly failing if it is down. Never creates it. */
  Connection connect(int shard) throws SQLException;

  /** False only for a file that is missing. */
  default boolean exists(int shard) {
    return true;
  }

  /** A new shard's location as the catalog keeps it. */
  default String portable(String location) throws SQLException {
    return location;
  }

  /** The reverse of {@link #portable}. */
  default String resolve(String portable) {
    return portable;
  }

  /** Makes a missing shard, for a new cluster. */
  default void create(int shard) throws SQLException {}

  /** Null where the counters and scratch tables lie on the shards themselves. */
  default @Nullable SideDatabases sideDatabases() {
    return null;
  }

  /** The lock that a writer of several shards takes first; null where the backend locks rows. */
  default @Nullable WriterLock writerLock() {
    return null;
  }

  /** Whether several transactions can write one shard at a time. */
  default boolean locksRows() {
    return writerLock() == null;
  }

  /** Where the processes that share a cluster of files tell each other of unfinished commits. */
  default @Nullable Path commitFlags() {
    return null;
  }

  /** The name of shard 0's database, which is the cluster's. */
  String databaseName();

  /** The schemas that the connection searches, or one empty name if the dialect has no schemas. */
  default List<String> searchPath(Connection connection) throws SQLException {
    return List.of("");
  }

  /** Null for files, which cannot prepare a transaction. */
  default @Nullable ServerCommits serverCommits() {
    return null;
  }

  /**
   * A query for one text that all shards must share, or they would store and compare values
   * differently.
   */
  String defaultsQuery();

  /** A query for whether the connection checks foreign keys. */
  String foreignKeysQuery();

  /**
   * The error that the backend would raise for a foreign key, since ORMs read it.
   *
   * @param byParent whether a change of the parent broke the key
   */
  SQLException violation(Table child, ForeignKey key, boolean byParent);

  /** For an error as the backend's driver raised it. */
  FailureKind classify(SQLException error);

  /** The name of the unique key that a duplicate broke; null if the error does not tell. */
  default @Nullable String violatedKey(SQLException duplicate) {
    return null;
  }

  /** What to do about an error that sharding makes likely, as a sentence; otherwise empty. */
  default String advice(SQLException error) {
    return "";
  }

  /** The elements of an array parameter, or null if they cannot be read. */
  default @Nullable List<Argument> elements(Argument array) throws SQLException {
    return null;
  }

  /**
   * Whether a plain Statement may go on past a semicolon.
   *
   * @param forCount whether it was given to executeUpdate
   */
  default boolean runsSeveralStatements(Tokens first, boolean forCount) {
    return true;
  }

  /** The fetch size that makes a result stream on a connection that does nothing else meanwhile. */
  default int streamingFetchSize(int wanted) {
    return wanted;
  }

  /** The text of a statement without parameters, so that the driver takes no {@code ?} for one. */
  default String escapeMarkers(Tokens statement) {
    return new Edits(statement).render();
  }

  /** The result columns of a statement, which is not run. */
  default @Nullable ResultSetMetaData describe(PreparedStatement statement) throws SQLException {
    return statement.getMetaData();
  }

  /** Has the server check a statement without a result, if describing it has not done that. */
  default void checkUndescribed(Connection connection, String sql) throws SQLException {}

  /** False on a standby that cannot make even a temporary table. */
  default boolean makesScratchTables() {
    return true;
  }

  /** Whether a rollback drops the scratch tables that its transaction made. */
  default boolean rollbackDropsScratch() {
    return true;
  }

  /** Whether its driver has scrollable results. */
  default boolean scrolls() {
    return true;
  }

  /** Whether a prepared statement can hold several, where a plain one can. */
  default boolean preparesSeveralStatements() {
    return true;
  }

  /** The cluster's version of an interface of the backend's own driver; null if there is none. */
  default @Nullable Object driverApi(Class<?> type, ApiHost host) {
    return null;
  }

  GeneratedKeys keys();

  WriteRules writes();

  SessionSupport sessions();

  TransactionRules transactions();

  Storage storage();

  DdlRules ddl();

  TableCloner cloner();

  Backups backups();

  /** The triggers, routines and views of a shard. */
  StoredObjects code(Jdbc.Runner shard);

  Values values();

  /** Null where stored code cannot build SQL. */
  default @Nullable DynamicSql dynamicSql() {
    return null;
  }

  /** What the options of the backend's driver ask of each logical connection. */
  default ConnectionDefaults connectionDefaults() {
    return ConnectionDefaults.USUAL;
  }
}
