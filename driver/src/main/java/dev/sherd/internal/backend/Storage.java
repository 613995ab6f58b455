package dev.sherd.internal.backend;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads and creates a backend's tables. SQL that is returned is run by the caller, on any shard.
 */
public interface Storage {
  /**
   * Sizes in bytes; null where the backend cannot tell.
   *
   * @param indexes of all but the primary key
   */
  record Sizes(@Nullable Long data, @Nullable Long indexes, @Nullable Long primaryKey) {}

  /** The name of one of Sherd's own tables, which a change of the search path does not affect. */
  default String internalTable(String table) {
    return table;
  }

  /**
   * Creates one of Sherd's own tables unless it exists. Safe when several JVMs race.
   *
   * @param columns uses the types {@code bigint}, {@code KEYTEXT} (up to 255 characters, compared
   *     exactly) and {@code LONGTEXT}
   */
  void createInternalTable(Connection connection, String table, String columns) throws SQLException;

  /** The application's own tables and views; not Sherd's, the backend's or an extension's. */
  default List<ObjectName> userTables(Connection connection) throws SQLException {
    return tables(connection).stream()
        .filter(name -> !Catalog.isInternalName(name.name()))
        .toList();
  }

  /** As {@link #userTables}, with Sherd's. */
  List<ObjectName> tables(Connection connection) throws SQLException;

  /**
   * A table or view, a temporary one too, through {@link Table#unlisted}; null if there is none.
   * Never fails a transaction for a missing table. A column's collation is the one in force, and
   * its default is an expression that a SELECT can evaluate. Unnamed keys have the backend's names.
   */
  @Nullable Table describe(Connection connection, ObjectName name) throws SQLException;

  /**
   * The text of each view, trigger and routine, by its kind and name, such as "The view v". It may
   * leave out those that the backend ties to a table when they are created.
   */
  default Map<String, String> storedCode(Connection connection) throws SQLException {
    return Map.of();
  }

  /** The tables whose primary key may be checked later than each row is written. */
  default List<ObjectName> tablesWithDeferrableKey(Connection connection) throws SQLException {
    return List.of();
  }

  /** Whether the name means a temporary table of this connection. */
  boolean isTemporary(Connection connection, ObjectName name) throws SQLException;

  /**
   * Of a function that the dialect does not know. The name is in lower case, perhaps with a schema.
   */
  default FunctionKind functionKind(Connection connection, String name) throws SQLException {
    return FunctionKind.UNKNOWN;
  }

  /**
   * Creates a partition like the table's base: columns, defaults, checks, keys and indexes. Where
   * index names are unique in a schema, each is the base's with {@link Table#physicalIndex}'s
   * suffix.
   */
  void createPartition(Connection connection, Table table, PartitionId partition)
      throws SQLException;

  /** Makes a stand-in reject every row. Its metadata should show nothing of that. */
  List<String> guard(ObjectName standIn);

  /**
   * Takes the lock that keeps a shard's changes of schema and of partitions apart, across JVMs.
   * With transactional DDL it is held until the connection's transaction ends, and unlocking does
   * nothing. Otherwise it survives commits. It is taken again without waiting by a connection that
   * has it.
   */
  Undo lockSchema(Connection connection) throws SQLException;

  /**
   * As {@link #lockSchema} on a server, but the lock outlasts transactions until it is given back.
   */
  default Undo holdSchema(Connection connection) throws SQLException {
    return lockSchema(connection);
  }

  /** Drops an expired partition, if it exists, without making readers queue behind the DROP. */
  default String dropExpired(String quotedName) {
    return "DROP TABLE IF EXISTS " + quotedName;
  }

  default String truncate(String quotedName) {
    return "TRUNCATE TABLE " + quotedName;
  }

  /** The statement that creates the table as it is now, then those for its indexes. */
  List<String> definition(Connection connection, ObjectName table) throws SQLException;

  /** Wraps statements that drop and recreate a table, so that no foreign key objects. */
  default List<String> withoutForeignKeyChecks(List<String> statements) {
    return statements;
  }

  /** The columns that CREATE TABLE ... AS would give a table for this query, which is not run. */
  default List<Column> columnsOf(Connection connection, String query) throws SQLException {
    String name = "sherd_columns";
    Jdbc.execute(
        connection,
        "CREATE TEMPORARY TABLE "
            + name
            + " AS SELECT * FROM ("
            + query
            + ") AS sherd_rows LIMIT 0");
    try {
      return requireNonNull(describe(connection, temporary(name))).columns();
    } finally {
      Jdbc.execute(connection, dropScratch(name));
    }
  }

  /** The types of an index's parts, which the query selects from its table. */
  default List<Column> indexParts(Connection connection, ObjectName index, String query)
      throws SQLException {
    return columnsOf(connection, query);
  }

  /** The name by which {@link #describe} finds a temporary table. */
  default ObjectName temporary(String name) {
    return new ObjectName("", name);
  }

  /**
   * A query for the texts of the statements that this database has run, and how often. It fails if
   * the server does not count them. Null if none does.
   */
  default @Nullable String statisticsQuery() {
    return null;
  }

  Sizes sizes(Connection connection, ObjectName table) throws SQLException;

  /**
   * Creates an empty temporary table that only this connection sees.
   *
   * @param columns their names, and where the dialect has dynamic types their types and collations
   * @param empty a query over empty tables with these columns, names included. A server takes the
   *     types and collations from it; every column must accept NULL
   */
  void createScratch(Connection connection, String name, List<Column> columns, ShardSql empty)
      throws SQLException;

  /**
   * A query for these rows, with the columns that {@link #createScratch} would give them, except
   * for their lengths and precisions. Null if they need a table.
   */
  default @Nullable ShardSql asQuery(ShardSql empty, List<Argument.Fetched[]> rows) {
    return null;
  }

  /** Makes look-ups by these columns fast. A column that cannot be indexed is left alone. */
  void indexScratch(Connection connection, String name, List<String> columns) throws SQLException;

  default String dropScratch(String name) {
    return "DROP TABLE IF EXISTS " + name;
  }

  /** The sequences that are dropped and restarted with a table. */
  default List<ObjectName> ownedSequences(Connection connection, ObjectName table)
      throws SQLException {
    return List.of();
  }

  /** The other tables through which its rows can be written, as its partitions or its parents. */
  default List<String> relatives(Connection connection, ObjectName table) throws SQLException {
    return List.of();
  }

  /** Takes from a new scratch table what could reject a row. Returns whether it had any of that. */
  default boolean relaxScratch(Connection connection, String name) throws SQLException {
    return false;
  }
}
