package dev.sherd.internal.constraint;

import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.IndexFormula;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.IndexEntries;
import dev.sherd.internal.plan.IndexEntries.Entry;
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

/** Keeps a table's global indexes in step with its rows, in the transaction that writes them. */
public record IndexWriter(StatementContext execution, Table table) {
  public static final RowListener LISTENER =
      (execution, table, changes) -> new IndexWriter(execution, table).apply(changes);

  /** All old entries are deleted before any is inserted, so that rows can swap their values. */
  public void apply(List<RowChange> changes) throws SQLException {
    for (GlobalIndex index : table.globalIndexes()) {
      IndexEntries entries = entries(index);
      List<Entry> removed = new ArrayList<>();
      List<Entry> added = new ArrayList<>();
      for (RowChange change : changes) {
        if (index.formula() != null && change.keeps(WriteDependencies.indexedColumns(table))) {
          continue;
        }
        Entry old = change.before() == null ? null : entries.of(change.before());
        Entry next =
            change.after() == null ? null : entries.of(requireStored(change.after(), index));
        if (old == null
            || next == null
            || !old.hasSameLocation(next)
            || !old.values().agreesWith(next.values(), index.columns())) {
          Optional.ofNullable(old).ifPresent(removed::add);
          Optional.ofNullable(next).ifPresent(added::add);
        }
      }
      if (!removed.isEmpty() || !added.isEmpty()) {
        execution.transactions().changesIndex();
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
    for (String column : index.sources()) {
      if (!table.column(column).nullable() && row.key(column) == null) {
        throw SqlState.NULL_VALUE.error(
            "The column " + column + " of " + table.name() + " cannot be NULL.");
      }
    }
    return row;
  }

  /** A row can show before its entry does, while their transaction commits. */
  private void remove(IndexEntries entries, List<Entry> removed) throws SQLException {
    List<Entry> missed = delete(entries, removed);
    if (missed.isEmpty()) {
      return;
    }
    int[] shards = missed.stream().mapToInt(Entry::shard).distinct().toArray();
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
  public List<Entry> delete(IndexEntries entries, List<Entry> removed) throws SQLException {

    List<ShardSql> statements = new ArrayList<>();
    new MoveLog(execution, table).noteEntries(entries, removed, false);
    for (Entry entry : removed) {
      statements.add(entries.delete(entry));
    }
    long[] counts = execution.shards().updates(statements, Access.WRITE);
    return IntStream.range(0, counts.length)
        .filter(i -> counts[i] == 0)
        .mapToObj(removed::get)
        .toList();
  }

  public void insert(IndexEntries entries, List<Entry> added) throws SQLException {
    List<ShardSql> statements = new ArrayList<>();
    new MoveLog(execution, table).noteEntries(entries, added, true);
    for (Entry entry : added) {
      statements.add(entries.insert(entry));
    }
    try {
      execution.shards().updates(statements, Access.WRITE);
    } catch (SQLException e) {
      throw Failure.of(e).fromShard() ? asOfTable(e, entries.index()) : e;
    }
  }

  /** The backend's error for the index's hidden table, as it would be for the table itself. */
  private SQLException asOfTable(SQLException error, GlobalIndex index) throws SQLException {
    String text =
        String.valueOf(error.getMessage())
            .replace(index.storage() + "_key", index.local().name())
            .replace(index.storage(), table.name().name());
    IndexFormula formula = index.formula();
    List<String> parts =
        formula == null ? index.columns() : formula.overColumns(execution.syntax());
    for (int i = 0; i < index.columns().size(); i++) {
      text = text.replace(index.keyColumn(index.columns().get(i)), parts.get(i));
    }
    if (index.local().kind() == Index.Kind.PRIMARY) {
      text = execution.backend().writes().asPrimaryKeyViolation(text);
    }
    Failure failure = Failure.of(error);
    return new Failure(
            failure.kind(), failure.shard(), failure.key() == null ? null : index.local().name())
        .raise(text, error.getSQLState(), error.getErrorCode(), error.getCause());
  }
}
