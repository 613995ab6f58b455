package dev.sherd.internal.planner;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Insert;
import java.sql.SQLException;

/** The part of an INSERT after its rows, which runs on the shard of each row. */
record UpsertClause(Draft draft, Insert insert, Table table) {
  String render(Edits physical) throws SQLException {
    Binding binding = draft.binding();
    Span span = new Span(insert.tail().from(), insert.span().to());
    Writes.requireLocal(span, "An upsert or RETURNING", binding);
    if (table.broadcast() && !binding.isRepeatable(insert.tail())) {
      throw SqlState.REFUSED.error(
          "This upsert could give the copies of the broadcast table " + table.name() + " different values. Pass them as parameters.");
    }
    for (Dml.Assignment assignment : insert.assignments()) {
      for (Expr.Name name : assignment.columns()) {
        Column column = Writes.column(table, name.last(), binding.syntax());
        if (table.placementColumns().contains(column.name()) && !keeps(column, assignment.value().bare())) {
          throw SqlState.REFUSED.error(
              "An upsert cannot change " + column.name() + ", which decides where a row of " + table.name() + " lies. Use an UPDATE, which moves the row.");
        }
      }
    }
    nameConstraintByColumns(physical);
    return span.isEmpty() ? "" : " " + physical.render(span);
  }

  /** Whether the value is the row's own or, where any conflict means that they are equal, the new row's. */
  private boolean keeps(Column column, Expr value) {
    Binding binding = draft.binding();
    boolean viaFunction = value instanceof Expr.Call call && call.name().matches("values?") && call.arguments().size() == 1;
    ColumnRef assigned = binding.column(viaFunction ? value.children().get(0) : value);
    if (assigned == null || !assigned.name().equals(column.name())) {
      return false;
    }
    return (!viaFunction && assigned.source().equals(binding.target()))
        || table.distribution().columns().size() == 1
        || table.indexes().stream().allMatch(index -> index.kind() == Index.Kind.PLAIN || index.columns().contains(column.name()));
  }

  /** Each physical table has its own name for a constraint. */
  private void nameConstraintByColumns(Edits physical) {
    Tokens tokens = draft.tokens();
    for (int i = insert.tail().from(); i < insert.tail().to(); i++) {
      if (tokens.get(i).is("ON") && tokens.get(i + 1).is("CONSTRAINT")) {
        String name = tokens.name(i + 2);
        Span clause = new Span(i, i + 3);
        table.indexes().stream()
            .filter(index -> index.name().equals(name))
            .forEach(index -> physical.replace(clause, "(" + tokens.syntax().quoteNames(index.columns()) + ")"));
      }
    }
  }
}
