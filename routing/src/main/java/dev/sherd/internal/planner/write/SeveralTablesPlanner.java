package dev.sherd.internal.planner.write;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.planner.rewrite.LosslessColumns;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * Plans an UPDATE or a DELETE of several tables as a locking read, and a write of each row by its
 * key.
 */
public final class SeveralTablesPlanner {
  private final Binding binding;
  private final Change change;
  private final Tokens tokens;
  private final int arguments;
  private final List<String> selected = new ArrayList<>();

  public SeveralTablesPlanner(Binding binding, int arguments) {
    this.binding = binding;
    this.change = (Change) binding.statement();
    this.tokens = binding.tokens();
    this.arguments = arguments;
  }

  public CompoundPlan.SeveralTables plan() throws SQLException {
    if (!change.returning().isEmpty()
        || change.paging().limits()
        || tokens.words(change.verb()).contains("IGNORE")) {
      throw refusal("it has IGNORE, LIMIT or RETURNING");
    }
    List<CompoundPlan.TableWrite> writes = new ArrayList<>();
    for (Source target : binding.targets()) {
      writes.add(write(target));
    }
    Expr where = change.where();
    String query =
        "%s SELECT %s FROM %s %s FOR UPDATE"
            .formatted(
                tokens.text(change.with().span()),
                String.join(", ", selected),
                tokens.text(change.sources().get(0).span()),
                where == null ? "" : "WHERE " + tokens.text(where.span()));
    return new CompoundPlan.SeveralTables(
        LosslessColumns.query(query.strip(), binding.namespace()), selected.size(), writes);
  }

  private CompoundPlan.TableWrite write(Source target) throws SQLException {
    Syntax syntax = binding.syntax();
    Table table = target.table();
    if (table == null || table.rowKey().isEmpty()) {
      throw refusal(target + " has no primary key on whole columns");
    }
    List<Integer> key = new ArrayList<>();
    StringJoiner row = new StringJoiner(" AND ", " WHERE ", "");
    for (String name : table.rowKey()) {
      key.add(selected.size());
      row.add(syntax.quoteName(name) + " = " + select(target.ref(name).quoted(syntax)));
    }
    StringJoiner sets = new StringJoiner(", ", " SET ", "");
    for (Dml.Assignment assignment : change.assignments()) {
      ColumnRef column = assigned(assignment);
      if (column.source().equals(target)) {
        String value = tokens.text(assignment.value().span());
        requireOldValues(assignment);
        if (table.rowKey().contains(column.name())) {
          throw refusal("it assigns the key column " + column.name());
        }
        sets.add(
            syntax.quoteName(column.name())
                + " = "
                + (assignment.value().isValue() ? value : select(value)));
      }
    }
    String name = table.name().quoted(syntax);
    return new CompoundPlan.TableWrite(
        key, (change.isDelete() ? "DELETE FROM " + name : "UPDATE " + name + sets) + row);
  }

  private ColumnRef assigned(Dml.Assignment assignment) throws SQLException {
    ColumnRef column = binding.column(assignment.columns().get(0));
    if (column == null) {
      throw SqlState.SYNTAX.error(
          "The table of " + assignment.columns().get(0).last() + " is not clear.");
    }
    return column;
  }

  /** Whether a server would use the old value or the new one there depends on its plan. */
  private void requireOldValues(Dml.Assignment assignment) throws SQLException {
    List<ColumnRef> read = binding.columnsIn(assignment.value().span());
    for (Dml.Assignment other : change.assignments()) {
      if (!other.equals(assignment) && read.contains(assigned(other))) {
        throw refusal("one assignment reads " + assigned(other).name() + ", which another changes");
      }
    }
  }

  private String select(String expression) {
    selected.add(expression + " AS sherd_value" + selected.size());
    return Tokens.marker(arguments + selected.size() - 1);
  }

  private static SQLException refusal(String reason) {
    return SqlState.REFUSED.error(
        "This statement cannot write several tables, since " + reason + ". Use one for each.");
  }
}
