package dev.sherd.internal.write;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.ScratchSpace;
import dev.sherd.internal.query.cursor.ConcatRows;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the statements of one write add up to: its count, its RETURNING rows and its keys. */
public final class WriteResultBuilder implements AutoCloseable {
  private final StatementContext execution;
  private final ReturningKind returns;
  private final List<ShardRows> results = new ArrayList<>();
  private final List<@Nullable Object[]> keys = new ArrayList<>();
  private @Nullable List<ColumnInfo> columns;
  private @Nullable ScratchSpace scratch;

  private boolean capturing;
  private Argument.Fetched @Nullable [] captured;
  private long count;
  private boolean handedOver;

  WriteResultBuilder(StatementContext execution, ReturningKind returns) {
    this.execution = execution;
    this.returns = returns;
  }

  boolean returnsRows() {
    return returns != ReturningKind.NOTHING;
  }

  /** False where returned rows are left unread, and so uncounted. */
  boolean countsExactly() {
    return returns != ReturningKind.ROWS || execution.backend().values().resultsHoldWrites();
  }

  long count() {
    return count;
  }

  void count(long rows) {
    count = sum(count, rows);
  }

  /** The sum of two update counts, either of which may be unknown. */
  static long sum(long a, long b) {
    return a < 0 || b < 0 ? Statement.SUCCESS_NO_INFO : a + b;
  }

  /** The next statement returns its one row for Sherd's own use, and not for the result. */
  void captureNextRow() {
    capturing = true;
    captured = null;
  }

  /** Null if that statement wrote no row. */
  Argument.Fetched @Nullable [] capturedRow() {
    capturing = false;
    return captured;
  }

  /**
   * Runs statements in order and adds up their results. Returns how many rows they touched or,
   * where their rows are left unread, at least 1 if any.
   *
   * @param broadcast whether they are for a broadcast table, so that only shard 0's count
   */
  long run(List<ShardSql> statements, Access access, boolean broadcast) throws SQLException {
    long rows = 0;
    if (returns == ReturningKind.NOTHING && !capturing) {
      long[] counts = execution.shards().updates(statements, access);
      for (int i = 0; i < counts.length; i++) {
        if (!broadcast || statements.get(i).shard() == 0) {
          count(counts[i]);
          rows += counts[i] == Statement.SUCCESS_NO_INFO ? 1 : counts[i];
        }
      }
      return rows;
    }
    List<ShardConnection> connections =
        execution.shards().connectionsForWriting(statements, access);
    for (int i = 0; i < connections.size(); i++) {
      ShardRows result = execution.shards().query(connections.get(i), statements.get(i), Fetch.ALL);
      if (broadcast && statements.get(i).shard() != 0) {
        result.close();
      } else {
        rows += take(result);
      }
    }
    count(rows);
    return rows;
  }

  private long take(ShardRows result) throws SQLException {
    if (capturing) {
      try (result) {
        captured = result.next() ? result.fetchRow() : null;
        return captured == null ? 0 : 1;
      }
    }
    if (!countsExactly()) {
      results.add(result);
      return result.hasNext() ? 1 : 0;
    }
    try (result) {
      List<ColumnInfo> known = columns == null ? Rows.columnsOf(result.metaData()) : columns;
      columns = known;
      ScratchSpace copy = returns == ReturningKind.ROWS ? scratch(known) : null;
      long rows = 0;
      for (; result.next(); rows++) {
        if (copy != null) {
          copy.add(result.fetchRow());
        } else {
          keys.add(objects(result.physical(), known.size()));
        }
      }
      return rows;
    }
  }

  public static @Nullable Object[] objects(ResultSet row, int width) throws SQLException {
    @Nullable Object[] values = new Object[width];
    for (int i = 0; i < width; i++) {
      values[i] = row.getObject(i + 1);
    }
    return values;
  }

  /** Where an open result would block the commit, rows are copied to a scratch table. */
  private ScratchSpace scratch(List<ColumnInfo> described) throws SQLException {
    if (scratch == null) {
      List<Column> declared =
          IntStream.range(0, described.size())
              .mapToObj(i -> Column.of("c" + i, declaredType(described.get(i)), ""))
              .toList();
      scratch = new ScratchSpace(execution);
      scratch.create(declared, ShardSql.of(0, ""));
    }
    return scratch;
  }

  /** Empty if the driver may have taken the type from one value, as it would convert the others. */
  private String declaredType(ColumnInfo column) {
    Table table = execution.catalog().table(new ObjectName("", column.table()));
    if (table == null || table.columns().stream().anyMatch(stored -> stored.type().isEmpty())) {
      return "";
    }
    String scale = column.scale() == 0 ? "" : ", " + column.scale();
    return column.typeName()
        + (column.precision() == 0 ? "" : "(" + column.precision() + scale + ")");
  }

  /** Adds a key that Sherd knows without asking. */
  void key(Column column, Table table, @Nullable Object value) {
    if (returns == ReturningKind.NOTHING) {
      if (columns == null) {
        boolean whole = column.identity() != null || value instanceof Long;
        ColumnInfo key = whole ? ColumnInfo.bigint(column.name()) : ColumnInfo.text(column.name());
        columns = List.of(key.inTable(table.name().name(), true));
      }
      keys.add(new @Nullable Object[] {value});
    }
  }

  @Nullable Cursor keys() {
    return columns == null ? null : new ValuesCursor(columns, keys);
  }

  Outcome outcome() throws SQLException {
    execution.values().changed(count);
    Outcome outcome =
        returns != ReturningKind.ROWS
            ? new Outcome.OfCount(count, keys())
            : Outcome.ofRows(scratch == null ? new ConcatRows(results) : scratch.readAll(columns));
    handedOver = true;
    return outcome;
  }

  /** Whether it must return rows, and no statement has told what their columns are. */
  boolean lacksColumns() {
    return returnsRows() && columns == null && results.isEmpty();
  }

  @Override
  public void close() {
    if (!handedOver) {
      Rows.closeAll(results);
      Jdbc.discard(scratch);
    }
  }
}
