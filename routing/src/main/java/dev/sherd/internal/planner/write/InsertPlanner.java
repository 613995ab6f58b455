package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Defaults;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.plan.Deferred;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.InsertPlan.Cell;
import dev.sherd.internal.plan.InsertSelectPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.ReturningKind;
import dev.sherd.internal.plan.RowPlacer;
import dev.sherd.internal.plan.Upsert;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.planner.rewrite.BoundStatement;
import dev.sherd.internal.planner.rewrite.PhysicalText;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plans an INSERT: which values Sherd must know or supply before it can place each row. */
public final class InsertPlanner {
  private final BoundStatement bound;
  private final Binding binding;
  private final Syntax syntax;
  private final Insert insert;
  private final KeyRequest keys;
  private final Table table;
  private final Edits physical;
  private final Map<Column, Cell> defaults = new HashMap<>();
  private final ColumnDefaults defaultValues;

  /** The columns on which a global index, a foreign key or the search for a conflict depends. */
  private final Set<String> tracked;

  private final boolean searchesConflicts;
  private final List<Trigger> triggers;
  private boolean readsTables;

  /** Whether the time of a default must equal another: of a further row, or of another column. */
  private boolean sharesClock;

  public InsertPlanner(BoundStatement bound, KeyRequest keys) throws SQLException {
    this(bound, keys, true);
  }

  /** A row that only moves fires no triggers of INSERT. */
  InsertPlanner(BoundStatement bound, KeyRequest keys, boolean fires) throws SQLException {
    this(bound, keys, fires, new ColumnDefaults(bound));
  }

  private InsertPlanner(
      BoundStatement bound, KeyRequest keys, boolean fires, ColumnDefaults defaultValues)
      throws SQLException {
    this.defaultValues = defaultValues;
    this.bound = bound;
    this.binding = bound.binding();
    this.syntax = binding.syntax();
    this.insert = (Insert) binding.statement();
    this.keys = keys;
    this.table = Writes.table(binding);
    this.physical = PhysicalText.withTargetSlot(binding);
    this.searchesConflicts =
        insert.conflict() != Insert.Conflict.FAIL && Writes.hasDependents(binding);
    this.tracked = WriteDependencies.trackedColumns(table);
    this.sharesClock =
        insert.rows().size() > 1
            || bound.computed().stream().anyMatch(Value.Clock.class::isInstance);
    this.triggers = fires ? Writes.rowTriggers(binding, Trigger.Event.INSERT) : List.of();
    if (!triggers.isEmpty()
        || (fires && !Writes.rowTriggers(binding, Trigger.Event.UPDATE).isEmpty())) {
      tracked.addAll(table.storedColumns());
    }
    table.indexes().stream()
        .filter(index -> searchesConflicts && index.unique())
        .flatMap(index -> index.columns().stream())
        .filter(
            name ->
                table.hasStandIn()
                    || insert.columns() == null
                    || insert.columns().stream().anyMatch(name::equalsIgnoreCase))
        .filter(name -> !table.column(name).computed())
        .forEach(tracked::add);
  }

  public Plan.Step plan() throws SQLException {
    Query query = insert.query();
    return query == null ? rows() : fromQuery(query);
  }

  /** For a row that is one of many, though its statement has no other. */
  private InsertPlan oneOfMany() throws SQLException {
    sharesClock = true;
    return rows();
  }

  InsertPlan rows() throws SQLException {
    List<Column> given = givenColumns(insert.rows().get(0).size());
    List<Column> columns = new ArrayList<>(given);
    boolean leavesClock = false;
    boolean leavesVarying = false;
    for (Column column : table.columns()) {
      if (!takesDefault(column, given)) {
        continue;
      }
      if (!mustSupply(column)) {
        leavesClock |= Defaults.readsClock(column, bound.namespace());
        leavesVarying |= Defaults.varies(column, bound.namespace());
      } else if (!given.contains(column)) {
        columns.add(column);
      }
    }
    if (columns.isEmpty()) {
      columns.add(
          table.columns().stream().filter(column -> !column.computed()).findFirst().orElseThrow());
    }
    List<List<Cell>> rows = new ArrayList<>();
    for (List<Expr> values : insert.rows()) {
      if (values.size() != given.size()) {
        throw SqlState.SYNTAX.error(
            values.size()
                + " values were given for "
                + given.size()
                + " columns of "
                + table.name()
                + ".");
      }
      List<Cell> cells = new ArrayList<>(columns.size());
      for (int i = 0; i < columns.size(); i++) {
        cells.add(
            i < values.size() ? cell(columns.get(i), values.get(i)) : omitted(columns.get(i)));
      }
      rows.add(cells);
    }
    Column keyColumn = keyColumn();
    List<Column> returned = returnedKeys(keyColumn, given);
    ReturningKind returns =
        !insert.returning().isEmpty()
            ? ReturningKind.ROWS
            : returned.isEmpty() ? ReturningKind.NOTHING : ReturningKind.KEYS;
    String into =
        physical.render(insert.target().span())
            + " ("
            + IntStream.range(0, columns.size())
                .mapToObj(i -> syntax.quoteName(columns.get(i).name()) + insert.part(i))
                .collect(Collectors.joining(", "))
            + ") ";
    String head =
        physical.render(new Span(insert.verb().from(), insert.target().span().from())) + " " + into;
    UpsertClause clause = new UpsertClause(bound, insert, table);
    Upsert moving = searchesConflicts ? null : clause.withoutSearch(returns);
    String forKeys = returns == ReturningKind.KEYS ? Writes.returning(returned, syntax) : "";
    String tail =
        clause.render(physical, keyColumn) + (moving != null ? clause.updatedRowClause() : forKeys);
    String plainTail = " " + physical.render(insert.returningSpan()) + forKeys;
    return new InsertPlan(
        table,
        bound.template(head),
        rows,
        bound.template(tail),
        new RowPlacer(table, binding.dialect()),
        table.placementColumns().stream().map(name -> columns.indexOf(table.column(name))).toList(),
        columns.indexOf(keyColumn),
        keyColumn,
        insert.conflict(),
        returns,
        readsTables,
        keys.names().contains(Column.AUTO_ID),
        columns,
        searchesConflicts
            ? clause.withConflictSearch(
                bound.template("INSERT INTO " + into), bound.template(plainTail), forKeys)
            : moving,
        triggers.stream().anyMatch(Trigger::before),
        !leavesVarying
            && rows.stream().flatMap(List::stream).noneMatch(Cell.Text.class::isInstance),
        leavesClock && table.hasStandIn() && bound.has(Trait.TRANSACTIONS_STOP_THE_CLOCK)
            ? oneOfManyLater(bound, keys)
            : null);
  }

  private static Deferred<InsertPlan> oneOfManyLater(BoundStatement bound, KeyRequest keys) {
    return bound.deferred(again -> new InsertPlanner(again, keys).oneOfMany());
  }

  private boolean takesDefault(Column column, List<Column> given) {
    int cell = given.indexOf(column);
    return cell < 0
        || insert.rows().stream().anyMatch(row -> cell < row.size() && row.get(cell).isDefault());
  }

  private List<Column> givenColumns(int width) throws SQLException {
    List<Column> columns = new ArrayList<>();
    if (insert.columns() != null) {
      for (String name : insert.columns()) {
        Column column = Writes.column(table, name, syntax);
        boolean whole = insert.part(columns.size()).isEmpty();
        if (!whole && (tracked.contains(column.name()) || column.filled())) {
          throw SqlState.REFUSED.error(
              "Sherd must know the whole value of " + column.name() + ". Give it in one piece.");
        }
        if (whole && columns.contains(column)) {
          throw SqlState.SYNTAX.error("The column " + name + " is listed twice.");
        }
        columns.add(column);
      }
      return columns;
    }
    table.visibleColumns().stream()
        .filter(column -> !column.computed() || !bound.has(Trait.ROWS_OMIT_GENERATED_COLUMNS))
        .forEach(columns::add);
    return width == 0 || (width < columns.size() && bound.has(Trait.SHORT_ROWS))
        ? columns.subList(0, width)
        : columns;
  }

  private boolean isNeeded(Column column) {
    return column.generated()
        || table.placementColumns().contains(column.name())
        || tracked.contains(column.name());
  }

  private boolean mustSupply(Column column) throws SQLException {
    if (isNeeded(column)) {
      return true;
    }
    return table.broadcast()
        ? Defaults.varies(column, bound.namespace())
        : sharesClock && table.hasStandIn() && Defaults.readsClock(column, bound.namespace());
  }

  private Cell omitted(Column column) throws SQLException {
    Cell cell = defaults.get(column);
    if (cell == null) {
      Column.Identity identity = column.identity();
      cell =
          identity == null
              ? defaultValues.cell(column, table.broadcast() || isNeeded(column))
              : new Cell.Identity(
                  identity.sequence(), binding.dialect().valueType(column), null, false);
      defaults.put(column, cell);
    }
    return cell;
  }

  private Cell cell(Column column, Expr expr) throws SQLException {
    if (expr.isDefault() && mustSupply(column)) {
      return omitted(column);
    }
    Column.Identity identity = column.identity();
    if (identity != null && !identity.serial() && insert.overriding() == Insert.Overriding.USER) {
      return omitted(column);
    }
    if (identity != null && identity.always() && insert.overriding() == Insert.Overriding.NONE) {
      throw SqlState.GENERATED_ALWAYS.error(
          "The column "
              + column.name()
              + " of "
              + table.name()
              + " is GENERATED ALWAYS. Leave it out, or say OVERRIDING SYSTEM VALUE.");
    }
    if (!expr.isValue() && identity == null && !mustKnow(column, expr)) {
      return new Cell.Text(bound.template(physical.render(expr.span())), List.of());
    }
    if (!expr.anyMatch(Expr.Subquery.class::isInstance)
        && expr.anyMatch(
            part -> part instanceof Expr.Name name && table.find(name.last(), syntax) != null)
        && bound.has(Trait.SEQUENTIAL_ASSIGNMENTS)) {
      throw SqlState.REFUSED.error(
          "Sherd needs the value of "
              + column.name()
              + " to place the row, so it cannot come from another column. Repeat that column's value.");
    }
    readsTables |= expr.anyMatch(Expr.Subquery.class::isInstance);
    Value value = bound.value(expr);
    return identity == null
        ? new Cell.Known(value)
        : new Cell.Identity(
            identity.sequence(),
            binding.dialect().valueType(column),
            value,
            insert.overriding() == Insert.Overriding.SYSTEM);
  }

  private boolean mustKnow(Column column, Expr expr) {
    return table.placementColumns().contains(column.name())
        || tracked.contains(column.name())
        || expr.anyMatch(
            part ->
                part instanceof Expr.Subquery
                    || (part instanceof Expr.Call call
                        && binding.kind(call) != FunctionKind.PURE
                        // A function that is not built in may use what only shard 0 has.
                        && (table.broadcast()
                            || binding.dialect().functionKind(call) == FunctionKind.UNKNOWN
                            || call.name().endsWith("val"))));
  }

  private @Nullable Column keyColumn() {
    return table.columns().stream()
        .filter(Column::generated)
        .min(
            Comparator.comparingInt(
                (Column column) -> column.hidden() ? 2 : column.identity() != null ? 0 : 1))
        .orElse(null);
  }

  /** The columns to fetch with RETURNING; none if the keys that Sherd knows are the answer. */
  private List<Column> returnedKeys(@Nullable Column keyColumn, List<Column> given)
      throws SQLException {
    List<Column> named = Writes.namedKeys(table, keys, syntax);
    if (!bound.has(Trait.INSERT_RETURNING)) {
      return List.of();
    }
    if (bound.has(Trait.KEYS_ARE_WHOLE_ROWS)) {
      return !keys.wanted() ? List.of() : named.isEmpty() ? table.visibleColumns() : named;
    }
    if (!named.isEmpty() && (keyColumn == null || !named.equals(List.of(keyColumn)))) {
      return named;
    }
    // Sherd does not know the key if an upsert keeps the old row, or if the statement gives it for
    // a column that is no identity.
    boolean unsure =
        keyColumn != null
            && (insert.conflict() == Insert.Conflict.UPDATE
                || (keyColumn.identity() == null && given.contains(keyColumn)));
    return keyColumn != null && unsure && keys.wanted() && bound.has(Trait.KEPT_KEY_NEEDS_RETURNING)
        ? List.of(keyColumn)
        : List.of();
  }

  private Plan.Step fromQuery(Query query) throws SQLException {
    Block first = binding.firstBlock(query.body());
    List<Output> outputs = first == null ? null : first.outputs();
    int width = outputs != null ? outputs.size() : givenColumns(Integer.MAX_VALUE).size();
    StringJoiner values = new StringJoiner(", ", " VALUES (", ") ");
    for (int i = 0; i < width; i++) {
      // A constant stays in the text, where it takes the column's type. Fetched, it would have a
      // type of its own.
      Expr item =
          outputs == null
                  || binding.block(query) == null
                  || requireNonNull(requireNonNull(first).select()).groupingSets()
              ? null
              : outputs.get(i).item().expr();
      values.add(
          item != null && item.isValue()
              ? bound.tokens().text(item.span())
              : Tokens.marker(bound.arguments() + i));
    }
    Edits oneRow =
        new Edits(bound.tokens())
            .replace(insert.with().span(), "")
            .replace(query.span(), values.toString());
    Edits selecting = new Edits(bound.tokens());
    for (Expr.Name name :
        outputs == null || binding.block(query) == null
            ? List.<Expr.Name>of()
            : namesOfQuery(requireNonNull(first))) {
      oneRow.replace(name.span(), Tokens.marker(bound.arguments() + width++));
      selecting.append(
          requireNonNull(requireNonNull(first).select()).itemsSpan(),
          ", " + bound.tokens().text(name.span()) + " AS sherd_source" + width);
    }
    Writes.requireLocal(
        new Span(insert.tail().from(), insert.span().to()), "An upsert or RETURNING", binding);
    BoundStatement row = bound.withText(oneRow.render(), bound.arguments() + width);
    InsertPlan rowPlan = new InsertPlanner(row, keys, true, defaultValues).oneOfMany();
    String select = selecting.render(new Span(query.span().from(), query.span().to()));
    boolean twoWiths = !bound.withClause().isEmpty() && !query.with().span().isEmpty();
    boolean readsTarget =
        binding.sources().stream()
                .filter(
                    source ->
                        source.table() != null
                            && (source.table().name().equals(table.name())
                                || (source.single() && table.single())))
                .count()
            > 1;
    return new InsertSelectPlan(
        bound.planLossless(
            bound.withClause()
                + (twoWiths ? "SELECT * FROM (" + select + ") AS sherd_rows" : select)),
        rowPlan,
        bound.arguments(),
        width,
        readsTarget || !table.triggers().isEmpty(),
        !selecting.isEmpty());
  }

  /** The names in ON DUPLICATE KEY UPDATE that are those of the query's tables. */
  private List<Expr.Name> namesOfQuery(Block block) {
    List<Expr.Name> names = new ArrayList<>();
    for (Dml.Assignment assignment :
        syntax.has(Syntax.Feature.VALUES_FUNCTION) && !block.aggregated()
            ? insert.assignments()
            : List.<Dml.Assignment>of()) {
      assignment
          .value()
          .walk(
              part -> {
                if (part instanceof Expr.Name name
                    && !(binding.reference(name) instanceof Reference.ToColumn)) {
                  names.add(name);
                }
                return !(part instanceof Expr.Subquery);
              });
    }
    return names;
  }
}
