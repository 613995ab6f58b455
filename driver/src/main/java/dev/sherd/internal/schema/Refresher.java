package dev.sherd.internal.schema;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.ddl.table.MaterializedView;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Fills a {@link MaterializedView}. */
record Refresher(StatementContext execution) {
  private static final int ROWS_AT_ONCE = 2000;

  /** Runs a REFRESH. Returns false, with nothing done, unless the view reads distributed tables. */
  boolean refresh(Tokens statement) throws SQLException {
    TokenReader in = new TokenReader(statement);
    in.expect("REFRESH", "MATERIALIZED", "VIEW");
    in.accept("CONCURRENTLY");
    MaterializedView view =
        MaterializedView.named(in.qualifiedName(), new LiveDdlContext(execution));
    if (view == null) {
      return false;
    }
    execution.transactions().requireWritable();
    return execution
        .control()
        .unlimited(
            () ->
                execution
                    .atomicity()
                    .undoably(
                        () -> {
                          String rows = view.rows().quoted(execution.syntax());
                          execution
                              .connection(0, Access.WRITE)
                              .execute(
                                  "LOCK TABLE " + rows + " IN EXCLUSIVE MODE; DELETE FROM " + rows);
                          if (!in.sees("WITH", "NO")) {
                            fill(
                                rows,
                                (Entry.View)
                                    requireNonNull(execution.catalog().entry(view.query())));
                          }
                          execution.connection(0, Access.WRITE).execute(statement.text());
                          return true;
                        }));
  }

  private void fill(String table, Entry.View query) throws SQLException {
    execution.control().setFetchSize(ROWS_AT_ONCE);
    try (Rows rows =
        (Rows)
            requireNonNull(
                execution
                    .engine()
                    .execute(
                        execution.namespace().lex(query.query()),
                        ResultKind.ROWS,
                        execution.control())
                    .rows())) {
      List<Argument.Fetched[]> some = new ArrayList<>();
      while (rows.next()) {
        some.add(rows.fetchRow());
        if (some.size() == ROWS_AT_ONCE) {
          load(table, some);
        }
      }
      load(table, some);
    }
  }

  private void load(String table, List<Argument.Fetched[]> rows) throws SQLException {
    execution
        .connection(0, Access.WRITE)
        .run(
            connection ->
                execution.backend().values().load(connection, table, rows, execution.dialect()));
    rows.clear();
  }
}
