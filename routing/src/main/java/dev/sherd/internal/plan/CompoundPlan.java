package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Routine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement that runs as several simpler ones. Their texts keep its numbered markers, and further
 * markers stand for the values that pass between them.
 */
public sealed interface CompoundPlan extends Plan.Step {
  /** Whether a value that passes between its parts could have a collation, which it would lose. */
  default boolean collates() {
    return false;
  }

  /**
   * A WITH that writes.
   *
   * @param parts in the order in which they run; the last is the statement itself
   */
  record WritingWith(List<Part> parts, boolean collates) implements CompoundPlan {}

  /**
   * One of the statements into which it is split.
   *
   * @param name quoted; empty for the last
   * @param columns its list of column names, or nothing
   * @param uses the names of the parts whose rows it reads
   */
  record Part(String name, String columns, String sql, List<String> uses, boolean writes) {}

  /**
   * A MERGE. The values of a source row are the first further markers, and a target row's key
   * follows them.
   *
   * @param source gives the source's rows
   * @param matches locks the target rows of one source row, and gives each one's key and then the
   *     position of its clause in {@code changes}
   * @param insertChoice gives the position of a clause in {@code inserts}; null if the first
   *     applies
   * @param changes a statement for each WHEN MATCHED; empty for DO NOTHING
   * @param inserts the same for WHEN NOT MATCHED
   * @param oneRowOnly why it cannot take several source rows; null if it can
   */
  record Merge(
      String source,
      int width,
      String matches,
      int keyWidth,
      @Nullable String insertChoice,
      List<String> changes,
      List<String> inserts,
      @Nullable String oneRowOnly,
      boolean collates)
      implements CompoundPlan {}

  /**
   * A write with a locking subquery, as when a job is claimed from a queue. The subquery runs
   * first, and its rows take its place.
   *
   * @param before the write's text up to the subquery
   * @param list whether the subquery is the set of an IN
   */
  record LockFirst(String before, String subquery, String after, boolean list)
      implements CompoundPlan {}

  /**
   * A locking read of a join across shards. Its rows are found with no lock, and their parts are
   * locked, until no new one turns up.
   *
   * @param keys gives the keys of all the locked tables for each result row
   * @param result the query with no lock
   */
  record LockedJoin(Filtered keys, Filtered result, List<LockedTable> tables, boolean skipsLocked)
      implements CompoundPlan {}

  /** A query's text, cut where conditions that each start with AND can be added. */
  record Filtered(String before, String after) {}

  /**
   * One table that a {@link LockedJoin} locks.
   *
   * @param key its key's columns, as the join names them
   * @param lock selects and locks the keys
   */
  record LockedTable(List<String> key, Filtered lock) {}

  /**
   * An UPDATE or a DELETE of several tables.
   *
   * @param query locks the joined rows, whose values are the further markers of each write
   */
  record SeveralTables(String query, int width, List<TableWrite> writes) implements CompoundPlan {}

  /** The write of one row, whose key is in these columns of the query. */
  record TableWrite(List<Integer> key, String sql) {}

  /** A write through views with CHECK OPTION. It returns for each whether the row shows there. */
  record Checked(String sql, List<String> views) implements CompoundPlan {}

  /** A LOCK TABLE, with the statements for shard 0 and for each of the others. */
  record LockTables(List<String> onFirst, List<String> onOthers) implements CompoundPlan {}

  /**
   * A statement with a call of a routine that Sherd runs. The result takes the call's place.
   *
   * @param arguments an expression for each parameter that is passed
   * @param label for a call in FROM, the name of its column if it has only one
   */
  record Call(
      Routine routine,
      List<String> arguments,
      Place place,
      String before,
      String after,
      String label)
      implements CompoundPlan {
    /** Where a call stands. */
    public enum Place {
      VALUE,
      FROM,
      CALL
    }
  }

  /** {@code SELECT ... INTO @a, @b}. */
  record IntoVariables(String query, String variables) implements CompoundPlan {}
}
