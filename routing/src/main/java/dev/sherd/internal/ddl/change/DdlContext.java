package dev.sherd.internal.ddl.change;

import dev.sherd.internal.analysis.HasNamespace;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.parse.LayoutRules;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import org.jspecify.annotations.Nullable;

/**
 * What planning DDL needs from the driver. Its namespace does not cache descriptions, so it shows a
 * table as the trial left it.
 */
public interface DdlContext extends HasNamespace {

  LayoutRules rules();

  /** Whether a table with no clause and no rule is hashed. */
  boolean hashesByDefault() throws SQLException;

  /** Whether an identity column that names no kind is bit-reversed. */
  boolean reversesByDefault();

  /** Whether a constraint must hold across the cluster. */
  boolean strict();

  void warn(String message);

  /** Statements that make a stand-in reject rows. */
  List<String> guard(ObjectName standIn);

  String truncate(String quotedName);

  /** The statements that delete the shards' records of the given partitions, or of all if null. */
  List<String> forgetPartitions(Table table, @Nullable Collection<PartitionId> partitions);

  /** The statement that restarts the grace period of a table's expired partitions. */
  String forgetExpiry(Table table);

  /** The partitions on any shard as they are now, expired ones too. */
  NavigableSet<PartitionId> partitions(Table table, boolean usedOnly) throws SQLException;

  @Nullable PartitionId edge(Table table) throws SQLException;

  LocalDate today();

  /** The partition that a literal names, in a table that is partitioned by a plain value. */
  PartitionId partitionOf(Table table, Argument value) throws SQLException;

  Evaluator evaluator();

  boolean enforcesForeignKeys() throws SQLException;

  /** Why commits cannot be atomic across the shards; null if they can. */
  @Nullable String atomicCommitObstacle();

  /**
   * The first counter value that no JVM has leased. This JVM first returns the unused part of its
   * own lease.
   */
  long nextCounter(Sequence sequence) throws SQLException;

  /** The views and triggers that shard 0 runs itself, and whose text has the name. */
  List<String> objectsMentioning(String name) throws SQLException;

  /**
   * One of {@link #objectsMentioning} through which the table may be written; null if there is
   * none.
   */
  @Nullable String objectWriting(String name) throws SQLException;

  /** The statement that creates a table of shard 0 as it is now, then those for its indexes. */
  List<String> definition(ObjectName table) throws SQLException;

  /** Whether an expression calls a function that the application has written. */
  boolean callsRoutine(String expression) throws SQLException;

  /** The sequences that go with a table on shard 0, because a column of it owns them. */
  List<ObjectName> ownedSequences(ObjectName table) throws SQLException;

  /** Refuses if row-level security could hide rows of the table from this user. */
  void requireAllRows(Table table) throws SQLException;

  StoredObjects code() throws SQLException;

  /**
   * The types of an index's parts.
   *
   * @param query selects those from its table
   */
  List<Column> indexParts(ObjectName index, String query) throws SQLException;

  TableFacts facts(ObjectName table) throws SQLException;

  /**
   * The highest or lowest value of an integer column, in expired partitions too; null if there is
   * none.
   */
  @Nullable Long extreme(Table table, String column, boolean highest) throws SQLException;

  /** Makes every JVM continue the sequence after this key. */
  void continueAfter(Sequence sequence, long key) throws SQLException;

  default Catalog catalog() {
    return namespace().catalog();
  }

  default Dialect dialect() {
    return namespace().dialect();
  }

  default DdlDialect ddl() {
    return dialect().ddl();
  }

  default Syntax syntax() {
    return namespace().syntax();
  }

  default boolean has(Dialect.Trait trait) {
    return dialect().has(trait);
  }

  /** As {@link #describe}; null if there is none. */
  default @Nullable Table find(ObjectName name) throws SQLException {
    return namespace().describer().describe(name);
  }

  /** The table as shard 0 has it after a trial. */
  default Table describe(ObjectName name) throws SQLException {
    Table table = find(name);
    if (table == null) {
      throw SqlState.UNKNOWN_TABLE.error("There is no table " + name + " on shard 0.");
    }
    return table;
  }

  /** The table as the catalog lists it, or else as shard 0 describes it. */
  default Table table(ObjectName name) throws SQLException {
    Table listed = catalog().table(name);
    return listed != null ? listed : describe(name);
  }

  /** The first statement of {@link #definition}. */
  default Tokens createStatement(ObjectName table) throws SQLException {
    return namespace().lex(definition(table).get(0));
  }
}
