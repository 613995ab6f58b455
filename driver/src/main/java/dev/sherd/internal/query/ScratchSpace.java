package dev.sherd.internal.query;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.ReadView;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.cursor.ForwardingRows;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.ColumnsMetaData;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.transaction.Access;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Temporary tables on a connection of their own, gone when this is closed. */
public final class ScratchSpace implements AutoCloseable {
  private static final AtomicLong NUMBERS = new AtomicLong();
  private static final int ROWS_AT_ONCE = 2000;
  private static final String INLINE = "sherd_input_";

  private final StatementContext execution;
  private final Storage storage;
  private final ShardConnection connection;
  private final boolean borrowed;
  private final List<String> tables = new ArrayList<>();
  private final List<Argument.Fetched[]> pending = new ArrayList<>();

  /** The inputs that need no table, by their names. */
  private final Map<String, ShardSql> queries = new LinkedHashMap<>();

  private boolean closed;

  public ScratchSpace(StatementContext execution) throws SQLException {
    this.execution = execution;
    Session session = execution.session();
    this.storage = execution.backend().storage();
    boolean onShard = execution.backend().sideDatabases() == null;
    // Another connection could not see the transaction's DDL, and would wait for its locks.
    this.borrowed = !(onShard && session.view().hasOwnSchema());
    this.connection =
        borrowed ? session.extras().forScratch() : execution.connection(0, Access.READ);
    try {
      for (Map.Entry<String, Table> temporary : execution.temporaryTables().entrySet()) {
        if (borrowed && onShard) {
          copyDefinition(temporary.getKey(), temporary.getValue());
        }
      }
    } catch (SQLException e) {
      close();
      throw e;
    }
  }

  /**
   * A scratch table takes its types from a query, which may name the session's temporary tables.
   */
  private void copyDefinition(String name, Table table) throws SQLException {
    Syntax syntax = execution.syntax();
    connection.execute(
        table.columns().stream()
            .map(column -> syntax.quoteName(column.name()) + " " + column.declaredType(syntax))
            .collect(
                joining(", ", "CREATE TEMPORARY TABLE " + syntax.quoteName(name) + " (", ")")));
    tables.add(syntax.quoteName(name));
  }

  int shard() {
    return connection.shard();
  }

  /** Creates a table, which the rows added next go to, and returns its name. */
  public String create(List<Column> columns, ShardSql empty) throws SQLException {
    // A driver may keep a server's plan by its text, so no two tables share a name.
    String name = "sherd_scratch_" + NUMBERS.incrementAndGet();
    connection.run(physical -> storage.createScratch(physical, name, columns, empty));
    tables.add(name);
    // Asking reads the backend's catalog, and the same query always gets the same answer.
    SqlWork<Boolean> relax =
        () -> connection.call(physical -> storage.relaxScratch(physical, name));
    if (execution.backend().isRemote()
        && execution.schema().analysis(Boolean.class, List.of("scratch", empty.sql()), relax)) {
      relax.run();
    }
    return name;
  }

  /**
   * Has the last query take these rows as arguments, which is far cheaper than a table. Returns
   * their name there; null if the backend needs a table.
   *
   * @param planAnew whether a plan that was made for fewer rows could be far too slow
   */
  @Nullable String inline(ShardSql empty, List<Argument.Fetched[]> rows, boolean planAnew) {
    ShardSql query = storage.asQuery(empty, rows);
    if (query == null) {
      return null;
    }
    String name = INLINE + queries.size() + (planAnew ? "_" + NUMBERS.incrementAndGet() : "");
    queries.put(name, planAnew ? query.once() : query);
    return name;
  }

  private ShardSql withQueries(ShardSql sql) {
    StringJoiner text =
        new StringJoiner(", ", "WITH ", " SELECT * FROM (" + sql.sql() + "\n) AS sherd_result");
    List<Argument> arguments = new ArrayList<>();
    boolean reusable = tables.isEmpty() && sql.reusable();
    for (Map.Entry<String, ShardSql> input : queries.entrySet()) {
      ShardSql query = input.getValue();
      text.add(input.getKey() + " AS MATERIALIZED (" + query.sql() + ")");
      arguments.addAll(query.arguments());
      reusable &= query.reusable();
    }
    arguments.addAll(sql.arguments());
    return new ShardSql(sql.shard(), text.toString(), arguments, List.of(), reusable);
  }

  public void add(Argument.Fetched[] row) throws SQLException {
    pending.add(row);
    if (pending.size() == ROWS_AT_ONCE) {
      flush();
    }
  }

  void flush() throws SQLException {
    execution.control().check();
    if (!pending.isEmpty()) {
      Values values = execution.backend().values();
      String table = tables.get(tables.size() - 1);
      connection.run(physical -> values.load(physical, table, pending, execution.dialect()));
      pending.clear();
    }
  }

  void index(String table, List<String> columns) throws SQLException {
    connection.run(physical -> storage.indexScratch(physical, table, columns));
  }

  /**
   * Runs the last query. Closing its rows closes this.
   *
   * @param described the columns' labels and origins; null to keep the query's own
   */
  Rows finish(ShardSql sql, Fetch fetch, @Nullable List<ColumnInfo> described) throws SQLException {
    ShardSql whole =
        queries.isEmpty()
            ? new ShardSql(sql.shard(), sql.sql(), sql.arguments(), List.of(), false)
            : withQueries(sql);
    // Only a result that streams, or a cursor that a function returns, needs the transaction to
    // last.
    if (borrowed
        && tables.isEmpty()
        && connection.pipelines()
        && fetch.fetchSize() == 0
        && !execution.footprint().callsUserCode()) {
      connection.askAfter("ROLLBACK");
    }
    ShardRows rows;
    try {
      rows = execution.shards().query(connection, whole, fetch);
    } catch (SQLException e) {
      // Only here is it known that the error has not aborted the transaction.
      ReadView view = borrowed ? execution.usedView() : null;
      throw view == null ? e : view.explain(e);
    }
    rows.onClose(this::close);
    return described == null ? rows : new Relabelled(rows, described, queries.isEmpty());
  }

  /** As {@link #finish}, with all rows of the table that was created last. */
  public Rows readAll(@Nullable List<ColumnInfo> described) throws SQLException {
    flush();
    return finish(
        ShardSql.of(0, "SELECT * FROM " + tables.get(tables.size() - 1)), Fetch.ALL, described);
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    if (!borrowed || !execution.backend().rollbackDropsScratch()) {
      try {
        for (String table : connection.isBroken() ? List.<String>of() : tables) {
          connection.execute(storage.dropScratch(table));
        }
      } catch (SQLException e) {
        // Its tables go with the connection or, on the session's own, with its failed transaction.
        if (borrowed) {
          connection.discard();
        }
      }
    }
    if (borrowed) {
      connection.close();
    }
  }

  private static final class Relabelled extends ForwardingRows {

    private final ShardRows inner;
    private final List<ColumnInfo> described;

    /** False if the rows have lost their lengths and precisions on the way. */
    private final boolean knowsSizes;

    Relabelled(ShardRows inner, List<ColumnInfo> described, boolean knowsSizes) {
      super(inner);
      this.knowsSizes = knowsSizes;
      this.inner = inner;
      this.described = described;
    }

    @Override
    public ResultSetMetaData metaData() throws SQLException {
      ResultSetMetaData live = current.metaData();
      return new ColumnsMetaData(
          described.size(),
          column ->
              isAsDescribed(column)
                  ? described.get(column - 1)
                  : described.get(column - 1).withTypeOf(ColumnInfo.read(live, column)),
          ColumnsMetaData.of(described));
    }

    /** For a type's name, pgjdbc would look each new scratch table up in the server's catalog. */
    private boolean isAsDescribed(int column) throws SQLException {
      ResultSetMetaData live = inner.physical().getMetaData();
      ColumnInfo known = described.get(column - 1);
      return known.type() != Types.OTHER
          && known.type() != Types.ARRAY
          && known.type() == live.getColumnType(column)
          && (!knowsSizes
              || (known.precision() == live.getPrecision(column)
                  && known.scale() == live.getScale(column)))
          && known.signed() == live.isSigned(column)
          && Objects.equals(known.className(), live.getColumnClassName(column));
    }
  }
}
