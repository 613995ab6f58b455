package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.RowSecurity;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.RowPlacer;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.ColumnLabels;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Query;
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
 * Plans an UPDATE or DELETE that the shards cannot run independently. A query finds the rows, and
 * each is then written by itself.
 */
public final class RowByRowPlanner {
  private final BoundStatement bound;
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

  private boolean keepsValues;

  /** How many values follow the selected ones, for BEFORE triggers to decide. */
  private int decided;

  RowByRowPlanner(BoundStatement bound) throws SQLException {
    this.bound = bound;
    this.binding = bound.binding();
    this.syntax = binding.syntax();
    this.change = (Change) binding.statement();
    this.table = Writes.table(binding);
    this.target = requireNonNull(binding.target());
    this.name = table.name().quoted(syntax);
  }

  /** Plans moving rows unchanged, as an UPDATE that assigns a placement column to itself. */
  public static RowByRowPlan planMove(Table table, int firstColumn, Namespace namespace)
      throws SQLException {
    Syntax syntax = namespace.syntax();
    String column = syntax.quoteName(table.placementColumns().get(0));
    Binding update =
        Binding.of(
            "UPDATE " + table.name().quoted(syntax) + " SET " + column + " = " + column, namespace);
    RowByRowPlanner planner =
        new RowByRowPlanner(new BoundStatement(update, firstColumn, List.of(), ReadPlanner::plan));
    planner.keepsValues = true;
    return planner.plan();
  }

  RowByRowPlan plan() throws SQLException {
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
        && bound.has(Trait.UPDATE_CONFLICT_CLAUSES)) {
      throw SqlState.REFUSED.error(
          "This UPDATE must change "
              + table.name()
              + " row by row, and there IGNORE or REPLACE cannot change a primary key. Use a plain"
              + " UPDATE.");
    }
    if (Writes.hasDependents(binding)
        && bound.tokens().text(change.verb()).matches("(?is).*(IGNORE|REPLACE).*")) {
      throw SqlState.REFUSED.error(
          "A global index, a foreign key or a trigger depends on this change of "
              + table.name()
              + ", so Sherd must know which rows it reaches. Leave out IGNORE or REPLACE.");
    }
    RowSecurity security = table.security();
    boolean byCommand = security != null && !security.isUniform();
    String query =
        query(
            security == null || keepsValues
                ? ""
                : change.isDelete() ? security.deletable() : security.updatable());
    Map<String, Value> proposed = leaveToTriggers();
    // A query that locks finds only the rows that the policies for UPDATE allow.
    boolean locked =
        bound.has(Trait.ROW_LOCKS)
            && binding.sources().size() == 1
            && !table.broadcast()
            && !(byCommand && change.isDelete());
    boolean guarded = bound.has(Trait.ROW_LOCKS) && !locked;
    List<Column> key = table.identifyingKey().stream().map(table::column).toList();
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
            : bound.tokens().text(change.verb()) + " " + name + " SET " + sets;
    Column identity =
        assigned.keySet().stream()
            .filter(column -> column.identity() != null && bound.has(Trait.AUTO_INCREMENT))
            .findFirst()
            .orElse(null);
    return new RowByRowPlan(
        bound.planLossless(
            query
                + (locked
                    ? binding
                        .dialect()
                        .lock(change.isDelete() ? Dialect.RowLock.DELETE : Dialect.RowLock.UPDATE)
                    : "")),
        bound.arguments(),
        width(),
        key.stream().map(table.columns()::indexOf).toList(),
        new RowPlacer(table, binding.dialect()),
        table.placementColumns().stream().map(column -> oldValue(table.column(column))).toList(),
        table.placementColumns().stream()
            .map(table::column)
            .map(column -> newValues.getOrDefault(column, oldValue(column)))
            .toList(),
        physical(byKey + " WHERE " + row + returning),
        physical("DELETE FROM " + name + " WHERE " + row),
        bound.template(
            "SELECT count(*) FROM "
                + Tokens.slot(0)
                + " WHERE "
                + row
                + (key.isEmpty() ? hasNewValues() : "")
                + (guarded ? binding.dialect().lock(Dialect.RowLock.UPDATE) : "")),
        bound.template(
            binding.dialect().deleteOne(Tokens.slot(0), everyColumn) + physicalReturning(deleted)),
        change.isDelete() ? null : insert(returning, keepsValues ? Map.of() : clocks()),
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
            .collect(Collectors.toMap(each -> each.getKey().name(), Map.Entry::getValue)),
        proposed,
        byCommand
            && binding.columnsIn(change.span()).stream()
                .noneMatch(column -> column.source().equals(target)));
  }

  private void assign(Dml.Assignment assignment) throws SQLException {
    Expr value = assignment.value();
    String text = bound.tokens().text(value.span());
    boolean seesEarlier =
        bound.has(Trait.SEQUENTIAL_ASSIGNMENTS)
            && binding.columnsIn(value.span()).stream()
                .anyMatch(
                    used ->
                        assigned.keySet().stream()
                            .anyMatch(column -> target.ref(column.name()).equals(used)));
    List<Expr.Name> names = assignment.columns();
    if (seesEarlier
        || names.stream()
            .anyMatch(each -> bound.tokens().get(each.span().to()).word().matches("[.\\[]"))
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
      if (value.bare().isDefault()
          && column.identity() == null
          && WriteDependencies.trackedColumns(table).contains(column.name())) {
        throw SqlState.REFUSED.error(
            "Sherd must know the new value of "
                + column.name()
                + ", which a global index or a foreign key depends on. Give it in place of DEFAULT.");
      } else if (target.ref(column.name()).equals(binding.column(value))) {
        assigned.put(column, oldMarker(column));
        newValues.put(column, oldValue(column));
      } else if (value.isValue()) {
        assigned.put(column, text);
        newValues.put(column, bound.value(value));
      } else {
        String columns =
            IntStream.range(0, names.size())
                .mapToObj(each -> "sherd_c" + each)
                .collect(Collectors.joining(", "));
        assigned.put(column, Tokens.marker(bound.arguments() + selected.size()));
        newValues.put(column, new Value.Given(bound.arguments() + selected.size()));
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

  /** The WHERE of the query, in which a policy's columns are the written table's. */
  private String filter(String where, String policy) throws SQLException {
    if (policy.isEmpty()) {
      return where.isEmpty() ? "" : " WHERE " + where;
    }
    Binding alone =
        Binding.of(
            "SELECT " + Shape.escapeMarkers(bound.namespace().lex(policy)) + " FROM " + name,
            bound.namespace());
    Span span = ((Query.Select) ((Query) alone.statement()).body()).itemsSpan();
    Edits edits = new Edits(alone.tokens());
    alone.forEachReference(
        (expr, reference) -> {
          if (reference instanceof Reference.ToColumn to
              && !span.contains(to.column().source().node().span())) {
            edits.replace(expr.span(), target.ref(to.column().name()).quoted(syntax));
          }
        });
    return " WHERE " + (where.isEmpty() ? "" : "(" + where + ") AND ") + edits.render(span);
  }

  private int width() {
    return selected.size() + decided;
  }

  /**
   * Gives a marker of its own to each column that a BEFORE trigger may change. Returns the values
   * that those have before the triggers.
   */
  private Map<String, Value> leaveToTriggers() {
    List<Trigger> before =
        keepsValues
            ? List.of()
            : Writes.rowTriggers(binding, Trigger.Event.UPDATE).stream()
                .filter(Trigger::before)
                .toList();
    Map<String, Value> proposed = new LinkedHashMap<>();
    for (Column column : before.isEmpty() ? List.<Column>of() : table.columns()) {
      // PostgreSQL's can replace the whole row.
      if (!column.computed()
          && (assigned.containsKey(column)
              || syntax.has(Syntax.Feature.WHOLE_ROW_REFERENCES)
              || before.stream()
                  .anyMatch(
                      each ->
                          Syntax.lowerAscii(each.code().body())
                              .contains(Syntax.lowerAscii(column.name()))))) {
        proposed.put(column.name(), newValues.getOrDefault(column, oldValue(column)));
        assigned.put(column, Tokens.marker(bound.arguments() + width()));
        newValues.put(column, new Value.Given(bound.arguments() + width()));
        decided++;
      }
    }
    return proposed;
  }

  private String query(String policy) throws SQLException {
    Tokens tokens = bound.tokens();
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
    return bound.withClause()
        + "SELECT "
        + String.join(", ", selected)
        + " FROM "
        + from
        + filter(where == null ? "" : tokens.text(where.span()), policy)
        + " "
        + tokens.text(
            new Span(change.paging().orderSpan().from(), change.paging().limitSpan().to()));
  }

  private Value oldValue(Column column) {
    return new Value.Given(bound.arguments() + table.columns().indexOf(column));
  }

  private String oldMarker(Column column) {
    return Tokens.marker(bound.arguments() + table.columns().indexOf(column));
  }

  private String hasNewValues() {
    return assigned.entrySet().stream()
        .map(
            set ->
                set.getValue().equals("DEFAULT")
                    ? " AND 1 = 0"
                    : " AND " + binding.dialect().sameValue(set.getKey(), set.getValue(), true))
        .collect(Collectors.joining());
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
    Edits edits = new Edits(bound.tokens());
    binding.forEachQualified(
        (expr, source) -> {
          if (source.equals(target)) {
            edits.replace(
                new Span(expr.span().from(), expr.span().to() - 2),
                syntax.quoteName(table.name().name()));
          }
        });
    ColumnLabels.keep(binding, edits);
    return span.isEmpty() ? "" : " " + edits.render(new Span(span.from(), span.to()));
  }

  private Template physical(String sql) throws SQLException {
    return bound.template(PhysicalText.withTargetSlot(Binding.of(sql, bound.namespace())).render());
  }

  private String physicalReturning(String returning) throws SQLException {
    Binding delete = Binding.of("DELETE FROM " + name + returning, bound.namespace());
    return " "
        + PhysicalText.withTargetSlot(delete).render(((Change) delete.statement()).returningSpan());
  }

  private InsertPlan insert(String returning, Map<String, String> clocks) throws SQLException {
    List<Column> stored = table.columns().stream().filter(column -> !column.computed()).toList();
    String values =
        stored.stream()
            .map(
                column ->
                    assigned.getOrDefault(
                        column, clocks.getOrDefault(column.name(), oldMarker(column))))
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
    return new InsertPlanner(
            bound.withText(sql, bound.arguments() + width()), KeyRequest.NONE, false)
        .rows();
  }

  /** The values of the columns that an UPDATE sets by itself, for a row that is inserted anew. */
  private Map<String, String> clocks() throws SQLException {
    boolean keyless = table.identifyingKey().isEmpty();
    boolean reinserts =
        keyless
            || assigned.keySet().stream()
                .anyMatch(column -> table.placementColumns().contains(column.name()));
    // Catalogs of format 1 do not mark such columns.
    Table described =
        bound.has(Trait.ON_UPDATE_COLUMNS) && reinserts
            ? bound.namespace().describer().describe(table.name())
            : null;
    String unchanged =
        assigned.entrySet().stream()
            .map(
                set ->
                    set.getValue().equals("DEFAULT")
                        ? "FALSE"
                        : set.getValue() + " <=> " + oldMarker(set.getKey()))
            .collect(Collectors.joining(" AND "));
    Map<String, String> clocks = new HashMap<>();
    for (Column column : described == null ? List.<Column>of() : described.columns()) {
      Column own = table.find(column.name(), syntax);
      if (own != null && column.type().contains(Column.UPDATES_ITSELF)) {
        String now = "CURRENT_TIMESTAMP" + column.type().replaceAll("[^(\\d)]", "");
        clocks.put(
            own.name(),
            keyless ? "IF(" + unchanged + ", " + oldMarker(own) + ", " + now + ")" : now);
      }
    }
    return clocks;
  }

  private boolean hasModifier() {
    return !change.isDelete() && change.verb().to() - change.verb().from() > 1;
  }

  private @Nullable String moveRefusal() {
    if (bound.tokens().words(change.returningSpan()).matches(".* (OLD \\.|WITH \\().*")) {
      return "RETURNING could not tell its old values. Select those first.";
    }
    if (hasModifier()) {
      return "a modifier such as IGNORE or REPLACE could lose it on the way. Use a plain UPDATE.";
    }
    if (table.id() == 0 || !table.keyedParts().isEmpty()) {
      return "the table has no primary key, and its triggers would see a delete. Give it one.";
    }
    for (Table child : bound.namespace().catalog().tables()) {
      // For an UPDATE, children are looked for as it runs. A row's reference to itself would count.
      if ((keepsValues || child.name().equals(table.name()) || table.identifyingKey().isEmpty())
          && child.foreignKeys().stream()
              .anyMatch(key -> key.byBackend() && key.parent().equals(table.name()))) {
        return "rows of "
            + child.name()
            + " may refer to it. Insert the new row, update those, and delete the old one.";
      }
    }
    return null;
  }
}
