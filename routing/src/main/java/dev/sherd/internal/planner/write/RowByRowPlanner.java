package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.RowPlacer;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.rewrite.Draft;
import dev.sherd.internal.planner.rewrite.Labels;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Insert;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Plans an UPDATE or DELETE that the shards cannot run apart as a query and a write for each row.
 */
public final class RowByRowPlanner {
  private final Draft draft;
  private final Binding binding;
  private final Syntax syntax;
  private final Change change;
  private final Table table;
  private final Source target;
  private final String name;
  private final List<String> selected = new ArrayList<>();

  /** The text of each assigned column's new value: a constant, or the marker of a selected one. */
  private final Map<Column, String> assigned = new LinkedHashMap<>();

  private final Map<Column, Value> newValues = new HashMap<>();

  public RowByRowPlanner(Draft draft) throws SQLException {
    this.draft = draft;
    this.binding = draft.binding();
    this.syntax = binding.syntax();
    this.change = (Change) binding.statement();
    this.table = Writes.table(binding);
    this.target = requireNonNull(binding.target());
    this.name = table.name().quoted(syntax);
  }

  public RowByRowPlan plan() throws SQLException {
    table.columns().forEach(column -> selected.add(target.ref(column.name()).quoted(syntax)));
    for (Dml.Assignment assignment : change.assignments()) {
      assign(assignment);
    }
    if (hasModifier()
        && assigned.keySet().stream()
            .anyMatch(
                column ->
                    table.primaryKey().contains(column.name())
                        && !oldValue(column).equals(newValues.get(column)))
        && draft.has(Trait.DYNAMIC_TYPES)) {
      throw SqlState.REFUSED.error(
          "This UPDATE must change "
              + table.name()
              + " row by row, and there IGNORE or REPLACE cannot change a primary key. Use a plain"
              + " UPDATE.");
    }
    if (Writes.isTied(binding)
        && draft.tokens().text(change.verb()).matches("(?is).*(IGNORE|REPLACE).*")) {
      throw SqlState.REFUSED.error(
          "A global index or a foreign key depends on this change of "
              + table.name()
              + ", so Sherd must know which rows it reaches. Leave out IGNORE or REPLACE.");
    }
    String query = query();
    boolean locked =
        draft.has(Trait.ROW_LOCKS) && binding.sources().size() == 1 && !table.broadcast();
    boolean guarded = draft.has(Trait.ROW_LOCKS) && !locked;
    List<Column> key = table.primaryKey().stream().map(table::column).toList();
    String everyColumn =
        condition(table.columns().stream().filter(column -> !column.computed()).toList(), true);
    String row =
        key.isEmpty()
            ? everyColumn
            : condition(key, false) + (guarded ? " AND " + everyColumn : "");
    String returning = returning();
    String deleted = change.isDelete() ? returning : "";
    String sets =
        assigned.entrySet().stream()
            .map(set -> syntax.quoteName(set.getKey().name()) + " = " + set.getValue())
            .collect(Collectors.joining(", "));
    String byKey =
        change.isDelete()
            ? "DELETE FROM " + name
            : draft.tokens().text(change.verb()) + " " + name + " SET " + sets;
    Column identity =
        assigned.keySet().stream()
            .filter(column -> column.identity() != null && draft.has(Trait.AUTO_INCREMENT))
            .findFirst()
            .orElse(null);
    return new RowByRowPlan(
        draft.fetch(
            query
                + (locked
                    ? binding
                        .dialect()
                        .lock(change.isDelete() ? Dialect.RowLock.DELETE : Dialect.RowLock.UPDATE)
                    : "")),
        draft.arguments(),
        selected.size(),
        key.stream().map(table.columns()::indexOf).toList(),
        new RowPlacer(table, binding.dialect()),
        table.placementColumns().stream().map(column -> oldValue(table.column(column))).toList(),
        table.placementColumns().stream()
            .map(table::column)
            .map(column -> newValues.getOrDefault(column, oldValue(column)))
            .toList(),
        physical(byKey + " WHERE " + row + returning),
        physical("DELETE FROM " + name + " WHERE " + row),
        draft.template(
            binding.dialect().deleteOne(Tokens.slot(0), everyColumn) + physicalReturning(deleted)),
        change.isDelete() ? null : insert(returning),
        identity == null
            ? null
            : new InsertPlan.Cell.Identity(
                requireNonNull(identity.identity()).sequence(),
                binding.dialect().valueType(identity),
                newValues.get(identity),
                true),
        moveRefusal(),
        guarded,
        newValues.entrySet().stream()
            .collect(Collectors.toMap(each -> each.getKey().name(), Map.Entry::getValue)));
  }

  private void assign(Dml.Assignment assignment) throws SQLException {
    Expr value = assignment.value();
    String text = draft.tokens().text(value.span());
    boolean seesEarlier =
        draft.has(Trait.SEQUENTIAL_ASSIGNMENTS)
            && binding.columnsIn(value.span()).stream()
                .anyMatch(
                    used ->
                        assigned.keySet().stream()
                            .anyMatch(column -> target.ref(column.name()).equals(used)));
    List<Expr.Name> names = assignment.columns();
    if (seesEarlier
        || draft.tokens().get(names.get(0).span().to()).is("[")
        || (names.size() > 1
            && !(value.bare() instanceof Expr.Subquery && binding.isRepeatable(value.span())))) {
      throw SqlState.REFUSED.error(
          "This UPDATE must change "
              + table.name()
              + " row by row, and there the assignment to "
              + names.get(0).last()
              + " is not supported. Assign whole columns, each from the row's old values.");
    }
    for (int i = 0; i < names.size(); i++) {
      Column column = Writes.column(table, names.get(i).last(), syntax);
      if (value.bare() instanceof Expr.Constant constant
          && constant.literal().equals(Argument.Literal.DEFAULT)
          && column.identity() == null
          && WriteDependencies.trackedColumns(table).contains(column.name())) {
        throw SqlState.REFUSED.error(
            "Sherd must know the new value of "
                + column.name()
                + ", which a global index or a foreign key depends on. Give it in place of DEFAULT.");
      } else if (target.ref(column.name()).equals(binding.column(value))) {
        assigned.put(column, oldMarker(column));
        newValues.put(column, oldValue(column));
      } else if (Writes.isValue(value)) {
        assigned.put(column, text);
        newValues.put(column, draft.value(value));
      } else {
        String columns =
            IntStream.range(0, names.size())
                .mapToObj(each -> "sherd_c" + each)
                .collect(Collectors.joining(", "));
        assigned.put(column, Tokens.marker(draft.arguments() + selected.size()));
        newValues.put(column, new Value.Given(draft.arguments() + selected.size()));
        selected.add(
            names.size() == 1
                ? text
                : "(WITH sherd_row ("
                    + columns
                    + ") AS "
                    + text
                    + " SELECT sherd_c"
                    + i
                    + " FROM sherd_row)");
      }
    }
  }

  private String query() throws SQLException {
    Tokens tokens = draft.tokens();
    boolean flat = syntax.has(Syntax.Feature.FLAT_JOINS);
    StringJoiner from = new StringJoiner(", ");
    for (From source : change.sources()) {
      // Where a comma binds as tightly as JOIN, the written table would become part of the join.
      boolean apart = flat && source instanceof From.Join;
      from.add(apart ? "(" + tokens.text(source.span()) + ")" : tokens.text(source.span()));
    }
    if (change.with().tables().stream()
        .anyMatch(cte -> cte.name().equalsIgnoreCase(table.name().name()))) {
      throw SqlState.REFUSED.error(
          "A WITH table has the name of the written table " + table.name() + ". Rename it.");
    }
    if (target.nullable()) {
      throw SqlState.REFUSED.error(
          "The written table "
              + table.name()
              + " is on the optional side of an outer join. Use an inner join.");
    }
    Expr where = change.where();
    return draft.with()
        + "SELECT "
        + String.join(", ", selected)
        + " FROM "
        + from
        + (where == null ? "" : " WHERE " + tokens.text(where.span()))
        + " "
        + tokens.text(
            new Span(change.paging().orderSpan().from(), change.paging().limitSpan().to()));
  }

  private Value oldValue(Column column) {
    return new Value.Given(draft.arguments() + table.columns().indexOf(column));
  }

  private String oldMarker(Column column) {
    return Tokens.marker(draft.arguments() + table.columns().indexOf(column));
  }

  private String condition(List<Column> columns, boolean exactly) {
    return columns.stream()
        .map(
            column ->
                exactly
                    ? binding.dialect().sameValue(column, oldMarker(column), true)
                    : syntax.quoteName(column.name()) + " = " + oldMarker(column))
        .collect(Collectors.joining(" AND "));
  }

  /** The clause with the table's own name as its only qualifier, and a space before it. */
  private String returning() throws SQLException {
    Span span = change.returningSpan();
    Writes.requireLocal(span, "RETURNING", binding);
    if (binding.columnsIn(span).stream()
        .anyMatch(
            column ->
                !column.source().equals(target) && !span.contains(column.source().node().span()))) {
      throw SqlState.REFUSED.error(
          "This statement must change "
              + table.name()
              + " row by row, so RETURNING can name only its columns.");
    }
    Edits edits = new Edits(draft.tokens());
    binding.forEachQualified(
        (expr, source) -> {
          if (source.equals(target)) {
            edits.replace(
                new Span(expr.span().from(), expr.span().to() - 2),
                syntax.quoteName(table.name().name()));
          }
        });
    Labels.keep(binding, edits);
    return span.isEmpty() ? "" : " " + edits.render(new Span(span.from(), span.to()));
  }

  private Template physical(String sql) throws SQLException {
    return draft.template(PhysicalText.withTargetSlot(Binding.of(sql, draft.namespace())).render());
  }

  private String physicalReturning(String returning) throws SQLException {
    Binding delete = Binding.of("DELETE FROM " + name + returning, draft.namespace());
    return " "
        + PhysicalText.withTargetSlot(delete).render(((Change) delete.statement()).returningSpan());
  }

  private InsertPlan insert(String returning) throws SQLException {
    List<Column> stored = table.columns().stream().filter(column -> !column.computed()).toList();
    String values =
        stored.stream()
            .map(column -> assigned.getOrDefault(column, oldMarker(column)))
            .collect(Collectors.joining(", "));
    String sql =
        "INSERT INTO "
            + name
            + " ("
            + syntax.quoteNames(stored.stream().map(Column::name).toList())
            + ") OVERRIDING SYSTEM VALUE VALUES ("
            + values
            + ")"
            + returning;
    Binding insert = Binding.of(sql, draft.namespace());
    return new InsertPlanner(
            new Draft(insert, draft.arguments() + selected.size(), List.of()),
            (Insert) insert.statement(),
            KeyRequest.NONE)
        .rows();
  }

  private boolean hasModifier() {
    return !change.isDelete() && change.verb().to() - change.verb().from() > 1;
  }

  private @Nullable String moveRefusal() {
    if (hasModifier()) {
      return "a modifier such as IGNORE or REPLACE could lose it on the way. Use a plain UPDATE.";
    }
    if (table.id() == 0) {
      return "the table has no primary key, and its triggers would see a delete. Give it one.";
    }
    for (Table child : draft.namespace().catalog().tables()) {
      if (child.foreignKeys().stream()
          .anyMatch(key -> key.byBackend() && key.parent().equals(table.name()))) {
        return "rows of "
            + child.name()
            + " may refer to it. Insert the new row, update those, and delete the old one.";
      }
    }
    return null;
  }
}
