package dev.sherd.internal.backend;

import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Tokens;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One kind of database, reached through the driver that the application supplies. Thread-safe. */
public interface Backend {
  /** A behaviour that some backends have. */
  enum Trait {
    /**
     * Shards are servers, so Sherd reads the catalog, leases keys and creates partitions over
     * connections of its own. A file has one writer, so there it must use the caller's.
     */
    SERVER,
    TRANSACTIONAL_DDL,
    /** Any error fails the whole transaction. */
    ERROR_ABORTS_TRANSACTION,
    /** A constraint can be checked, and so wait for a lock, in the commit. */
    DEFERS_CONSTRAINTS,
    /**
     * Under REPEATABLE READ, not even a write or a lock finds a row that is newer than the
     * snapshot.
     */
    WRITES_IN_SNAPSHOT,
    /** A result streams only with auto-commit off. */
    STREAMS_IN_TRANSACTION_ONLY,
    /** A batch stops at its first failure, and the entries before it stand. */
    BATCH_KEEPS_EARLIER_ENTRIES
  }

  static Backend of(ClusterConfig config) throws SQLException {
    return switch (config.scheme()) {
      case "sqlite" -> new SqliteBackend(config);
      case "postgresql" -> new PostgresBackend(config);
      default -> new MySqlBackend(config);
    };
  }

  boolean has(Trait trait);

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

  /**
   * Opens the database that holds the key counters.
   *
   * @param founding whether it may be created
   */
  default Connection connectCounters(boolean founding) throws SQLException {
    return connect(0);
  }

  /** Opens a connection on which to make scratch tables. */
  default Connection connectScratch(int shard) throws SQLException {
    return connect(shard);
  }

  /** The lock that writers of several shards take in turn; null where the backend locks rows. */
  default @Nullable WriterLock writerLock() {
    return null;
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

  Failure classify(SQLException error);

  /** What to do about an error that sharding makes likely, as a sentence; otherwise empty. */
  default String advice(SQLException error) {
    return "";
  }

  /** After an error with auto-commit off: whether the backend has rolled the transaction back. */
  default boolean lostTransaction(Connection connection, SQLException error) {
    return false;
  }

  /** Raises now what a deferred constraint would raise at the commit. */
  default void checkDeferred(Connection connection) throws SQLException {}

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

  Storage storage();

  Transplants transplants();

  Values values();
}
