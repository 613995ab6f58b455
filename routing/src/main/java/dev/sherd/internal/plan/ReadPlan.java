package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.text.Template;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a query runs. */
public sealed interface ReadPlan extends Plan.Step {
  /**
   * Sends the whole query to one shard if all the rows that matter lie there.
   *
   * @param byUniqueKey whether it asks for the one row that has a value of a unique global index,
   *     so that any row in its result proves the index right
   */
  record Route(ShardQuery query, boolean byUniqueKey, Deferred<ReadPlan> otherwise)
      implements ReadPlan {}

  /**
   * A locking read with a LIMIT. If each shard locked its own first rows, rows would be locked that
   * are not returned. So candidates are found without a lock, and then locked one by one.
   *
   * @param candidates has their keys as its last columns, and {@code paging.shardLimit} as its
   *     LIMIT
   * @param row locks and returns one result row. From {@code paging.shardLimit} on, its arguments
   *     are a key and the number of that key's result rows to skip
   * @param whole the plan in which every shard locks its own first rows
   */
  record LockOneByOne(
      ReadPlan candidates,
      int keyWidth,
      ReadPlan row,
      Paging paging,
      boolean skipsLocked,
      ReadPlan whole)
      implements ReadPlan {}

  /**
   * Some result columns take or release an advisory or named lock. Those live on shard 0, so each
   * call is sent there.
   *
   * @param hidden how many trailing columns hold their operands
   */
  record NamedLocks(ReadPlan inner, List<LockCall> calls, int hidden) implements ReadPlan {}

  /**
   * A UNION ALL whose arms have the same column types, so that their rows need only follow each
   * other.
   */
  record Concat(List<ReadPlan> arms) implements ReadPlan {}

  /**
   * One of those columns.
   *
   * @param column counted from 1
   * @param query makes the call, with its operands as the only arguments
   */
  record LockCall(int column, Template query, int operands) {}

  /**
   * Each shard answers for its own rows, and the answers are put end to end or merged in order.
   *
   * @param hidden how many trailing columns serve only the merge
   * @param paging null if there is neither a limit nor an offset
   * @param sortedElsewhere for when Java cannot compare the sort keys as the backend does
   * @param inShardOrder whether the first sort key is a range key, so that no two shards' rows mix
   */
  record Scatter(
      ShardQuery query,
      List<SortKey> order,
      int hidden,
      @Nullable Paging paging,
      @Nullable Deferred<ReadPlan> sortedElsewhere,
      String reason,
      boolean inShardOrder)
      implements ReadPlan {
    /** With no order. */
    public Scatter(ShardQuery query, @Nullable Paging paging, String reason) {
      this(query, List.of(), 0, paging, null, reason, false);
    }
  }

  /**
   * Rows are pulled into scratch tables, and a query over those finishes in the backend's engine.
   *
   * @param finish has a slot for each input's table, then one for the type of each column of the
   *     first input
   * @param original the statement over empty tables, which gives the labels and finds its faults
   * @param partial whether the one input holds partial results, not a table's rows
   */
  record Gather(
      List<GatherInput> inputs, Template finish, Template original, boolean partial, String reason)
      implements ReadPlan {}

  /**
   * A query that each partition of each shard would begin by searching a broadcast table. That
   * search runs once instead, and the query names the rows that it found.
   *
   * @param keys gives their primary keys
   * @param narrowed expects those as this argument
   * @param whole serves if they are many
   */
  record Preselected(ReadPlan keys, int argument, Deferred<ReadPlan> narrowed, ReadPlan whole)
      implements ReadPlan {
    public static final int MOST_KEYS = 500;
  }

  /** A Gather that locks the rows as it reads them from their shards. */
  record LockingSources(ReadPlan inner, String clause) implements ReadPlan {}

  /** A query with more computed arguments, from {@code first} on. */
  record Computing(ReadPlan inner, int first, List<Value> values) implements ReadPlan {}

  /**
   * Some result columns are Sherd's functions, computed for each row.
   *
   * @param hidden how many trailing columns hold their operands
   */
  record PerRow(ReadPlan inner, List<RowCall> calls, int hidden) implements ReadPlan {}

  /** The rows of one of Sherd's views. */
  record ViewRows(SystemView view) implements ReadPlan {}

  /**
   * One term of the order in which results are merged.
   *
   * @param column counted from 1
   * @param collation null if it is not known
   */
  record SortKey(int column, boolean descending, boolean nullsFirst, @Nullable String collation) {}

  /**
   * A LIMIT and an OFFSET.
   *
   * @param shardLimit the argument that tells each shard how many rows could be needed
   * @param skips false if a later step applies the limit and the offset
   */
  record Paging(@Nullable Value limit, @Nullable Value offset, int shardLimit, boolean skips) {}

  /**
   * A result column that Sherd computes.
   *
   * @param column counted from 1
   * @param types one for each of its operands, which come next among the hidden columns
   */
  record RowCall(int column, Value.Call call, List<Optional<ValueType>> types) {}
}
