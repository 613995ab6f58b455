package dev.sherd.internal.constraint;

import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.Lanes;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.write.RowChange;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The parent rows that the transaction has inserted, or has locked for an earlier child. No one
 * else can take those away, so a further child needs no check.
 */
record HeldParents(StatementContext execution) {
  private static final int MOST = 1000;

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

  void add(ForeignKey key, List<List<Argument>> values) throws SQLException {
    for (List<Argument> value : hasRoom(values.size()) ? values : List.<List<Argument>>of()) {
      Object identity = identity(key, value);
      if (identity != null) {
        execution.transactions().heldParents().add(identity);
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
      if (!execution.transactions().heldParents().contains(identity(key, value))) {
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
