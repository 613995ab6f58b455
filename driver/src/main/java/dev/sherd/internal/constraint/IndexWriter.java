package dev.sherd.internal.constraint;

import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.IndexEntries;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.Visibility;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.RowChange;
import dev.sherd.internal.write.RowListener;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Keeps a table's global indexes in step with its rows, inside the transaction that changes those.
 */
public record IndexWriter(StatementContext execution, Table table) {
  public static final RowListener LISTENER =
      new RowListener() {
        @Override
        public void changed(StatementContext execution, Table table, List<RowChange> changes)
            throws SQLException {
          new IndexWriter(execution, table).apply(changes);
        }
      };

  /** All old entries go before any new one comes, so that rows can trade their values. */
  public void apply(List<RowChange> changes) throws SQLException {
    for (GlobalIndex index : table.globalIndexes()) {
      IndexEntries entries = entries(index);
      List<IndexEntries.Entry> removed = new ArrayList<>();
      List<IndexEntries.Entry> added = new ArrayList<>();
      for (RowChange change : changes) {
        IndexEntries.Entry old = change.before() == null ? null : entries.of(change.before());
        IndexEntries.Entry next =
            change.after() == null ? null : entries.of(requireStored(change.after(), index));
        if (old == null
            || next == null
            || !old.hasSameLocation(next)
            || !change.keeps(index.columns())) {
          Optional.ofNullable(old).ifPresent(removed::add);
          Optional.ofNullable(next).ifPresent(added::add);
        }
      }
      remove(entries, removed);
      insert(entries, added);
    }
  }

  public IndexEntries entries(GlobalIndex index) throws SQLException {
    return execution.schema().entries(table, index, execution.dialect());
  }

  /** Some SQL modes store another value in the place of a NULL, which the index would not learn. */
  private RowImage requireStored(RowImage row, GlobalIndex index) throws SQLException {
    for (String column : index.columns()) {
      if (!table.column(column).nullable() && row.key(column) == null) {
        throw SqlState.NULL_VALUE.error(
            "The column " + column + " of " + table.name() + " cannot be NULL.");
      }
    }
    return row;
  }

  /** A row can show before its entry does, while their transaction commits. */
  private void remove(IndexEntries entries, List<IndexEntries.Entry> removed) throws SQLException {
    List<IndexEntries.Entry> missed = delete(entries, removed);
    if (missed.isEmpty()) {
      return;
    }
    int[] shards = missed.stream().mapToInt(IndexEntries.Entry::shard).distinct().toArray();
    new ReadGateway(execution).require(Visibility.PREPARED_COMMITS, shards);
    if (!delete(entries, missed).isEmpty() && execution.session().settings().writesInSnapshot()) {
      throw SqlState.ROLLED_BACK.error(
          "A row of "
              + table.name()
              + " is newer than this transaction's snapshot of the index "
              + entries.index()
              + ".");
    }
  }

  /** Returns those that were not there. */
  public List<IndexEntries.Entry> delete(IndexEntries entries, List<IndexEntries.Entry> removed)
      throws SQLException {
    if (removed.isEmpty()) {
      return removed;
    }
    List<ShardSql> statements = new ArrayList<>();
    new MoveLog(execution, table).noteEntries(entries, removed, false);
    for (IndexEntries.Entry entry : removed) {
      statements.add(entries.delete(entry));
    }
    long[] counts = execution.shards().updates(statements, Access.WRITE);
    return IntStream.range(0, counts.length)
        .filter(i -> counts[i] == 0)
        .mapToObj(removed::get)
        .toList();
  }

  public void insert(IndexEntries entries, List<IndexEntries.Entry> added) throws SQLException {
    List<ShardSql> statements = new ArrayList<>();
    new MoveLog(execution, table).noteEntries(entries, added, true);
    for (IndexEntries.Entry entry : added) {
      statements.add(entries.insert(entry));
    }
    try {
      if (!statements.isEmpty()) {
        execution.shards().updates(statements, Access.WRITE);
      }
    } catch (SQLException e) {
      throw Failure.of(e).fromShard() ? asOfTable(e, entries.index()) : e;
    }
  }

  /** The backend's error for the hidden table, as it would be for the table itself. */
  private SQLException asOfTable(SQLException error, GlobalIndex index) {
    Failure failure = Failure.of(error);
    String key = failure.key() == null ? null : index.local().name();
    String message = asOfTable(String.valueOf(error.getMessage()), index);
    return new Failure(failure.kind(), failure.shard(), key)
        .raise(message, error.getSQLState(), error.getErrorCode(), error.getCause());
  }

  /** The backend's message for the hidden table, as it would be for the table itself. */
  private String asOfTable(String message, GlobalIndex index) {
    String text =
        message
            .replace(index.storage() + "_key", index.local().name())
            .replace(index.storage(), table.name().name());
    for (String column : index.columns()) {
      text = text.replace(index.keyColumn(column), column);
    }
    return index.local().kind() == Index.Kind.PRIMARY
        ? execution.backend().writes().asPrimaryKeyViolation(text)
        : text;
  }
}
