package dev.sherd.internal.constraint;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.plan.LockedParent;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.write.RowChange;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The parent rows that the transaction has inserted, updated or locked. No one else can take those
 * away, so a further child needs no check.
 */
public record HeldParents(StatementContext execution) {
  private static final int MOST = 1000;
  private static final int WRITTEN = -1;

  /** Remembers rows that were inserted, under each key by which a child can refer to them. */
  void inserted(Table table, List<RowChange> changes) throws SQLException {
    if (execution.footprint().locksRows()
        || changes.stream().anyMatch(change -> change.before() != null)) {
      // The same statement may have removed them again.
      return;
    }
    for (WriteDependencies.Referrer referrer :
        execution.catalog().writeDependencies().referrers(table.name())) {
      ForeignKey key = referrer.key();
      for (RowChange change :
          key.bySherd() && hasRoom(changes.size()) ? changes : List.<RowChange>of()) {
        RowImage row = change.after();
        if (row != null
            && row.values().keySet().containsAll(key.parentColumns())
            && !row.hasNull(key.parentColumns())) {
          add(key, List.of(row.comparable(key.parentColumns())));
        }
      }
    }
  }

  /** Remembers the row that an UPDATE or a locking query has found. Returns the outcome. */
  public Outcome after(Outcome outcome, PlanContext context) throws SQLException {
    try {
      if (execution.planned().plan().lockedParents().isEmpty() || !hasRoom(1)) {
        return outcome;
      }
      if (outcome.rows() == null && outcome.count() > 0) {
        found(context, WRITTEN);
      } else if (outcome.rows() instanceof ShardRows rows && rows.hasNext()) {
        found(context, rows.shard());
      }
      return outcome;
    } catch (SQLException | RuntimeException e) {
      Jdbc.discard(outcome.rows());
      throw e;
    }
  }

  private void found(PlanContext context, int shard) throws SQLException {
    for (LockedParent parent : execution.planned().plan().lockedParents()) {
      List<Argument> value = new ArrayList<>();
      for (Value part : parent.values()) {
        value.add(context.resolve(part));
      }
      if (value.stream().allMatch(HeldParents::isPlain)) {
        add(parent.key(), List.of(value), shard);
      }
    }
  }

  /** For other values it can take a round trip to tell what they equal. */
  private static boolean isPlain(Argument argument) {
    return argument instanceof Argument.Bound bound
        && bound.setter() != Argument.Setter.TYPED_OBJECT
        && (bound.value() instanceof Long
            || bound.value() instanceof Integer
            || bound.value() instanceof UUID);
  }

  void add(ForeignKey key, List<List<Argument>> values) throws SQLException {
    add(key, values, WRITTEN);
  }

  private void add(ForeignKey key, List<List<Argument>> values, int shard) throws SQLException {
    for (List<Argument> value : hasRoom(values.size()) ? values : List.<List<Argument>>of()) {
      Object identity = identity(key, value);
      if (identity != null) {
        execution.transactions().heldParents().merge(identity, shard, Math::min);
      }
    }
  }

  /** Those of a child's values whose parents are not known to be held. */
  List<List<Argument>> unknown(ForeignKey key, List<List<Argument>> values) throws SQLException {
    if (!execution.transactions().inTransaction()
        || execution.transactions().heldParents().isEmpty()) {
      return values;
    }
    List<List<Argument>> unknown = new ArrayList<>();
    for (List<Argument> value : values) {
      Integer shard = execution.transactions().heldParents().get(identity(key, value));
      // Only on a shard that the transaction writes would the loss of a lock fail its commit.
      if (shard == null || (shard != WRITTEN && !execution.transactions().hasWritten(shard))) {
        unknown.add(value);
      }
    }
    return unknown;
  }

  /** On a file a check costs no more than remembering it. */
  private boolean hasRoom(int more) {
    return execution.backend().locksRows()
        && execution.transactions().inTransaction()
        && execution.transactions().heldParents().size() + more <= MOST;
  }

  /** Null if code in the server could remove the row unseen, or its key cannot be told for sure. */
  private @Nullable Object identity(ForeignKey key, List<Argument> value) throws SQLException {
    Table parent = execution.catalog().table(key.parent());
    if (parent == null || Lanes.of(parent) == Lanes.ALL || key.parentColumns().isEmpty()) {
      return null;
    }
    List<Object> identity = new ArrayList<>(List.of(parent.id(), key.parentColumns()));
    for (int i = 0; i < value.size(); i++) {
      // Unequal texts can share the key that is hashed, but not the one that names a partition.
      ValueType type =
          execution.dialect().valueType(parent.column(key.parentColumns().get(i))).forPartitions();
      Object part =
          type.category() == ValueType.Category.UNHASHABLE
              ? null
              : type.compared(value.get(i), execution);
      if (part == null || ValueType.UNKNOWN.equals(part)) {
        return null;
      }
      identity.add(part);
    }
    return identity;
  }
}
