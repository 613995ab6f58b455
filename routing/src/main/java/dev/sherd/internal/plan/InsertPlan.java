package dev.sherd.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.ColocatedKeys;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.SqlWriter;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.ClockWords;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.syntax.Insert;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An INSERT of given rows.
 *
 * @param head the text up to VALUES, with slot 0 for the table
 * @param tail the text after the last row, likewise
 * @param placement which cells hold {@link Table#placementColumns}
 * @param keyCell the cell of the column that Sherd generates, or -1
 * @param readsTables whether a value comes from a query
 * @param wantsHiddenKey whether the application asked by name for the key that Sherd added
 * @param columns one for each cell
 * @param upsert null if the shard alone can handle a conflict
 * @param placesLater whether triggers may change a row, which so has no place until {@link #placed}
 * @param repeatable whether the shard computes no value that could differ if it ran the same again
 * @param oneOfMany for a row that is part of a larger statement, whose time its defaults must have;
 *     null if this plan serves as well
 */
public record InsertPlan(
    Table table,
    Template head,
    List<List<Cell>> rows,
    Template tail,
    RowPlacer placer,
    List<Integer> placement,
    int keyCell,
    @Nullable Column keyColumn,
    Insert.Conflict conflict,
    ReturningKind returns,
    boolean readsTables,
    boolean wantsHiddenKey,
    List<Column> columns,
    @Nullable Upsert upsert,
    boolean placesLater,
    boolean repeatable,
    @Nullable Deferred<InsertPlan> oneOfMany)
    implements Plan.Step {

  private static final Placement UNPLACED = new Placement(0, null, 0);

  /** One value of one row. */
  public sealed interface Cell {
    /**
     * Left to the shard.
     *
     * @param operands what its markers mean; empty if they are the statement's
     */
    record Text(Template sql, List<Value> operands) implements Cell {
      PlanContext arguments(PlanContext row) throws SQLException {
        Argument[] own = new Argument[operands.size()];
        for (int i = 0; i < own.length; i++) {
          own[i] = row.compute(operands.get(i));
        }
        return own.length == 0 ? row : row.with(0, own);
      }
    }

    /** Known before the row is sent. */
    record Known(Value value) implements Cell {}

    /**
     * The value of an identity column.
     *
     * @param given null if the statement has none
     * @param exact whether even NULL or 0 is meant as it is, as in a row that moves
     */
    record Identity(Sequence sequence, ValueType type, @Nullable Value given, boolean exact)
        implements Cell {}
  }

  /**
   * A row that is ready to be sent.
   *
   * @param values null for the cells that are left to the shard
   * @param key the generated column's value, whoever chose it
   * @param generated whether Sherd chose it
   */
  public record Row(
      List<Cell> cells,
      List<@Nullable Argument> values,
      PlanContext context,
      Placement place,
      @Nullable Object key,
      boolean generated) {
    public Row at(Placement other) {
      return new Row(cells, values, context, other, key, generated);
    }
  }

  /** The values that Sherd knows of a row. */
  public RowImage image(Row row) {
    Map<String, Argument> known = new HashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      Argument value = row.values.get(i);
      if (value != null) {
        known.put(columns.get(i).name(), value);
      }
    }
    return new RowImage(table, known, row.context);
  }

  /** This plan without its conflict clause. */
  public InsertPlan plain() {
    Upsert.Search search = requireNonNull(requireNonNull(upsert).search());
    return new InsertPlan(
        table,
        search.plainHead(),
        rows,
        search.plainTail(),
        placer,
        placement,
        keyCell,
        keyColumn,
        Insert.Conflict.FAIL,
        returns,
        readsTables,
        wantsHiddenKey,
        columns,
        null,
        placesLater,
        repeatable,
        null);
  }

  /** Whether a row may turn out not to be inserted, without an error. */
  public boolean mayKeepOldRow() {
    return conflict == Insert.Conflict.SKIP || conflict == Insert.Conflict.UPDATE;
  }

  /** A statement that inserts no row, and so gives only the columns of RETURNING. */
  public ShardSql writeNothing(PlanContext context) throws SQLException {
    List<String> slots = List.of(table.base().quoted(context.dialect().syntax()));
    SqlWriter out = new SqlWriter(context.dialect());
    head.write(out, context, slots);
    out.text(
        "SELECT "
            + String.join(", ", Collections.nCopies(rows.get(0).size(), "NULL"))
            + " WHERE 1 = 0");
    tail.write(out, context, slots);
    return out.finish(table.hasStandIn() ? context.services().anyShard() : 0, List.of());
  }

  /** Computes each row's keys and finds its place. */
  public List<Row> resolve(PlanContext context) throws SQLException {
    List<Row> resolved = new ArrayList<>(rows.size());
    for (List<Cell> cells : rows) {
      resolved.add(resolve(cells, context));
    }
    return resolved;
  }

  /** As {@link #resolve(PlanContext)}, for the first row alone. */
  public Row resolveFirst(PlanContext context) throws SQLException {
    return resolve(rows.get(0), context);
  }

  private Row resolve(List<Cell> cells, PlanContext context) throws SQLException {
    try {
      Row row = keyed(cells, keyCell, context);
      if (table.broadcast()) {
        requireNoClockWord(row, context.dialect().syntax());
      }
      return placesLater ? row : row.at(placeOf(row.values, context));
    } catch (SQLException e) {
      if (conflict == Insert.Conflict.SKIP
          && context.dialect().has(Dialect.Trait.IGNORE_SKIPS_FOREIGN_KEY_ERRORS)
          && String.valueOf(e.getSQLState()).matches("22(?!00H)...|23...")) {
        throw SqlState.REFUSED.error(
            "Under IGNORE the server would store another value in its place, which Sherd cannot foresee. "
                + e.getMessage(),
            e);
      }
      throw e;
    }
  }

  /** For those that planning could not see, as in a parameter or a COPY. */
  private void requireNoClockWord(Row row, Syntax syntax) throws SQLException {
    for (int i = 0; i < Math.min(columns.size(), row.values.size()); i++) {
      Argument value = row.values.get(i);
      if (value != null && ClockWords.occurIn(columns.get(i).type(), syntax)) {
        ClockWords.requireNone(value);
      }
    }
  }

  private Row keyed(List<Cell> cells, int keyAt, PlanContext context) throws SQLException {
    List<@Nullable Argument> values = new ArrayList<>(cells.size());
    Object key = null;
    boolean generated = false;
    for (Cell cell : cells) {
      Argument value = cell instanceof Cell.Known known ? context.compute(known.value()) : null;
      Object chosen =
          value instanceof Argument.Bound bound
              ? bound.value()
              : value instanceof Argument.Fetched fetched ? fetched.value() : null;
      boolean fresh = true;
      if (cell instanceof Cell.Identity identity) {
        value = identity.given() == null ? null : context.compute(identity.given());
        chosen = value == null ? null : identity.type().stored(value, context.services());
        if (identity.exact() && chosen == null) {
          throw SqlState.NULL_VALUE.error(
              "The identity column of " + table.name() + " cannot be set to NULL.");
        }
        fresh = value == null || (!identity.exact() && asksForKey(chosen, context));
        if (fresh && identity.sequence().colocated() && cells.size() == columns.size()) {
          // Its bucket may depend on a later cell.
          value = null;
        } else if (fresh) {
          value = context.services().nextKey(identity.sequence());
          chosen = ((Argument.Bound) value).value();
        } else if (chosen instanceof Number number
            && context.dialect().has(Dialect.Trait.AUTO_INCREMENT)) {
          // An unsigned key past the largest long leaves no keys for Sherd to give.
          context
              .services()
              .advancePast(
                  identity.sequence(),
                  number instanceof Long whole ? whole : (long) number.doubleValue());
        }
      }
      if (values.size() == keyAt) {
        key = chosen;
        generated = fresh;
      }
      values.add(value);
    }
    for (int i = 0; i < cells.size(); i++) {
      if (values.get(i) == null && cells.get(i) instanceof Cell.Identity identity) {
        long colocated = colocatedKey(identity.sequence(), columns.get(i), values, context);
        values.set(i, Argument.Bound.of(colocated));
        key = i == keyAt ? (Object) colocated : key;
      }
    }
    return new Row(cells, values, context, UNPLACED, key, generated);
  }

  private long colocatedKey(
      Sequence sequence, Column column, List<@Nullable Argument> values, PlanContext context)
      throws SQLException {
    PlanServices services = context.services();
    for (List<String> home :
        ColocatedKeys.homes(table, column.name(), services.namespace().catalog())) {
      List<@Nullable Object> parts = new ArrayList<>();
      for (String name : home) {
        int cell = columns.indexOf(table.column(name));
        Argument value = cell < 0 ? null : values.get(cell);
        ValueType type = context.dialect().valueType(table.column(name));
        parts.add(
            value == null || type.category() == ValueType.Category.UNHASHABLE
                ? null
                : type.stored(value, services));
      }
      if (!parts.contains(null)) {
        return services.nextKeyIn(Ring.bucketOf(KeyTokens.ofColumns(parts)), sequence);
      }
    }
    return (Long) requireNonNull(((Argument.Bound) services.nextKey(sequence)).value());
  }

  private Placement placeOf(List<@Nullable Argument> values, PlanContext context)
      throws SQLException {
    List<Argument> placing = new ArrayList<>(placement.size());
    for (int cell : placement) {
      placing.add(requireNonNull(values.get(cell)));
    }
    return placer.place(placing, context);
  }

  /** The row in its place, with the values that its triggers have changed. */
  public Row placed(Row row, Map<String, Argument> changed) throws SQLException {
    List<@Nullable Argument> values = new ArrayList<>(row.values);
    Object key = row.key;
    boolean generated = row.generated;
    for (int i = 0; i < columns.size(); i++) {
      Argument value = changed.get(columns.get(i).name());
      if (value != null && row.cells.get(i) instanceof Cell.Identity identity) {
        Cell given =
            new Cell.Identity(identity.sequence(), identity.type(), new Value.Fixed(value), false);
        Row alone = keyed(List.of(given), 0, row.context);
        value = alone.values.get(0);
        key = i == keyCell ? alone.key : key;
        generated = i == keyCell ? alone.generated : generated;
      } else if (value instanceof Argument.Fetched fetched && i == keyCell) {
        key = fetched.value();
      }
      values.set(i, value == null ? values.get(i) : value);
    }
    return new Row(row.cells, values, row.context, placeOf(values, row.context), key, generated);
  }

  private static boolean asksForKey(@Nullable Object given, PlanContext context)
      throws SQLException {
    return given == null
        ? context.dialect().has(Dialect.Trait.AUTO_INCREMENT)
        : given.equals(0L) && context.services().zeroAsksForKey();
  }

  /**
   * The statements that put rows of one partition on one shard: one, unless it would be too large.
   */
  public List<ShardSql> write(int shard, List<Row> together) throws SQLException {
    PlanContext context = together.get(0).context();
    ObjectName name = table.physical(together.get(0).place().partition());
    List<String> slots = List.of(name.quoted(context.dialect().syntax()));
    List<ShardSql> statements = new ArrayList<>(1);
    int next = 0;
    while (next < together.size()) {
      SqlWriter out = new SqlWriter(context.dialect());
      head.write(out, context, slots);
      int first = next;
      do {
        out.text(next == first ? "VALUES (" : ", (");
        write(together.get(next++), out);
        out.text(")");
      } while (next < together.size() && !out.isLarge());
      tail.write(out, context, slots);
      statements.add(out.finish(shard, List.of(name.name())));
    }
    return statements;
  }

  private static void write(Row row, SqlWriter out) throws SQLException {
    for (int i = 0; i < row.cells().size(); i++) {
      out.text(i == 0 ? "" : ", ");
      if (row.cells().get(i) instanceof Cell.Text text) {
        text.sql().write(out, text.arguments(row.context()), List.of());
      } else {
        out.argument(requireNonNull(row.values().get(i)));
      }
    }
  }
}
