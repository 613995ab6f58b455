package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Defaults;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Insert;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the planners of INSERT, UPDATE and DELETE share. */
public final class Writes {
  private Writes() {}

  static Table table(Binding binding) throws SQLException {
    Source target = requireNonNull(binding.target());
    Table table = target.table();
    if (table == null) {
      throw SqlState.UNKNOWN_TABLE.error("There is no table " + target.name() + ".");
    }
    if (SystemView.of(table) != null) {
      throw SqlState.REFUSED.error("The view " + table.name() + " cannot be written.");
    }
    Tokens tokens = binding.tokens();
    int verb = binding.statement().with().span().to();
    if (table.broadcast()
        && (tokens.get(verb).is("REPLACE") || tokens.get(verb + 2).is("REPLACE"))
        && binding.dialect().has(Dialect.Trait.REPLACE_DEFAULTS_NULLS)) {
      requireEqualDefaults(table, binding.namespace());
    }
    return table;
  }

  /**
   * Refuses REPLACE on a broadcast table with a varying default. The backend would store that in
   * place of a NULL, and each copy would compute its own.
   */
  private static void requireEqualDefaults(Table table, Namespace namespace) throws SQLException {
    for (Column column : table.columns()) {
      if (!column.nullable() && !column.filled() && Defaults.varies(column, namespace)) {
        throw SqlState.REFUSED.error(
            "REPLACE could give the copies of the broadcast table "
                + table.name()
                + " different defaults for "
                + column.name()
                + ". Use an upsert.");
      }
    }
  }

  /**
   * Whether a global index, a trigger or a foreign key that Sherd enforces may depend on the
   * statement.
   */
  public static boolean hasDependents(Binding binding) {
    Table table = binding.targetTable();
    if (table == null) {
      return false;
    }
    WriteDependencies dependencies = binding.namespace().catalog().writeDependencies();
    if (binding.statement() instanceof Change change) {
      return change.isDelete()
          ? dependencies.watchesDelete(table)
          : dependencies.watchesUpdate(
                  table, assigned(table, change.assignments(), binding.syntax()))
              || (replaces(binding) && dependencies.watchesDelete(table));
    }
    Insert insert = (Insert) binding.statement();
    return table.moveState().watched()
        || !WriteDependencies.trackedColumns(table).isEmpty()
        || Trigger.needRows(table, Trigger.Event.INSERT, List.of())
        || (insert.conflict() == Insert.Conflict.REPLACE && dependencies.watchesDelete(table))
        || (!insert.assignments().isEmpty()
            && dependencies.watchesUpdate(
                table, assigned(table, insert.assignments(), binding.syntax())));
  }

  /** Null unless the statement writes a table that has triggers. */
  static Footprint.@Nullable Firing firing(Binding binding) {
    Table table = binding.targetTable();
    if (table == null || table.triggers().isEmpty()) {
      return null;
    }
    if (binding.statement() instanceof Change change) {
      return new Footprint.Firing(
          table,
          List.of(change.isDelete() ? Trigger.Event.DELETE : Trigger.Event.UPDATE),
          assigned(table, change.assignments(), binding.syntax()),
          "");
    }
    Insert insert = (Insert) binding.statement();
    String verb = binding.tokens().words(insert.verb());
    return new Footprint.Firing(
        table,
        insert.assignments().isEmpty()
            ? List.of(Trigger.Event.INSERT)
            : List.of(Trigger.Event.INSERT, Trigger.Event.UPDATE),
        assigned(table, insert.assignments(), binding.syntax()),
        !binding.dialect().has(Dialect.Trait.UPDATE_CONFLICT_CLAUSES)
            ? ""
            : verb.contains("REPLACE") ? "OR REPLACE" : verb.contains("IGNORE") ? "OR IGNORE" : "");
  }

  /** The statement's triggers for an event that need its rows. */
  static List<Trigger> rowTriggers(Binding binding, Trigger.Event event) {
    Footprint.Firing firing = firing(binding);
    return firing == null || !firing.events().contains(event)
        ? List.of()
        : Trigger.fired(firing.table(), event, firing.assigned()).stream()
            .filter(Trigger::needsRows)
            .toList();
  }

  private static boolean replaces(Binding binding) {
    return binding.tokens().get(binding.statement().with().span().to() + 2).is("REPLACE");
  }

  /** The assigned columns. A name that is no column, such as rowid, counts as all of them. */
  static Set<String> assigned(Table table, List<Dml.Assignment> assignments, Syntax syntax) {
    Set<String> names = new HashSet<>();
    for (Dml.Assignment assignment : assignments) {
      for (Expr.Name name : assignment.columns()) {
        Column column = table.find(name.last(), syntax);
        (column == null ? table.columns() : List.of(column))
            .forEach(each -> names.add(each.name()));
      }
    }
    return names;
  }

  static Column column(Table table, String name, Syntax syntax) throws SQLException {
    Column column = table.find(name, syntax);
    if (column == null) {
      throw SqlState.UNKNOWN_COLUMN.error(
          "The table " + table.name() + " has no column " + name + ".");
    }
    return column;
  }

  /** The columns that the application asked for by name or position. */
  static List<Column> namedKeys(Table table, KeyRequest keys, Syntax syntax) throws SQLException {
    List<Column> columns = new ArrayList<>();
    for (String name : keys.names()) {
      columns.add(column(table, name, syntax));
    }
    for (int position : keys.positions()) {
      if (position < 1 || position > table.visibleColumns().size()) {
        throw SqlState.BAD_INDEX.error(
            "The table " + table.name() + " has no column " + position + ".");
      }
      columns.add(table.visibleColumns().get(position - 1));
    }
    return columns;
  }

  static String returning(List<Column> columns, Syntax syntax) {
    return " RETURNING " + syntax.quoteNames(columns.stream().map(Column::name).toList());
  }

  /**
   * Refuses a clause that runs on the shard of each written row, if it needs rows from elsewhere.
   */
  static void requireLocal(Span clause, String what, Binding binding) throws SQLException {
    Table target = table(binding);
    for (Source source : binding.sources()) {
      Table table = source.table();
      boolean local =
          table != null
              && table.partitioning() == null
              && SystemView.of(table) == null
              && (table.broadcast() || (table.single() && target.single()));
      if (clause.contains(source.node().span())
          && (source.cte() != null
              ? !clause.contains(source.cte().span())
              : source.stored() && !local)) {
        throw SqlState.REFUSED.error(
            what
                + " cannot read "
                + source
                + ", whose rows may lie on other shards. Read them first, and pass them as"
                + " parameters.");
      }
    }
    for (Expr.Call call : SherdCalls.remaining(binding)) {
      if (clause.contains(call.span())) {
        throw SherdCalls.refusal(call);
      }
    }
  }
}
