package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Describer;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a write of a view of one table into a write of that table. */
public final class ViewWriter {
  private final Binding write;
  private final Source target;
  private final Entry.View view;
  private final Syntax syntax;
  private final Edits edits;

  private final Binding query;
  private final Block block;
  private final Source base;
  private final Table table;

  /** The view's name for each column of the table that the statement writes. */
  private final Map<String, String> viewNames = new HashMap<>();

  /** Whether the table needs an alias, since something else in the statement has its name. */
  private final boolean aliased;

  /**
   * A write of a table.
   *
   * @param checked the views whose conditions each new row must meet. The write returns whether it
   *     does, in a column for each
   */
  public record Result(Binding binding, List<String> checked) {}

  public static Result apply(Binding given) throws SQLException {
    Binding binding = given;
    List<String> checked = new ArrayList<>();
    boolean cascades = false;
    for (Entry.View view = viewOf(binding); view != null; view = viewOf(binding)) {
      Describer.ViewCheck check =
          binding.dialect().has(Dialect.Trait.WRITABLE_VIEWS)
              ? binding.namespace().describer().viewCheck(view.name())
              : null;
      if (check == null) {
        throw notSimple(view);
      }
      ViewWriter writer = new ViewWriter(withoutStars(binding), view);
      boolean checks =
          (cascades || check != Describer.ViewCheck.NONE)
              && writer.block.where() != null
              && !(binding.statement() instanceof Change change && change.isDelete());
      if (checks
          && (!binding.dialect().has(Dialect.Trait.COMPOUND_WRITES)
              || !requireNonNull(given.target()).block().items().isEmpty())) {
        throw checkRefusal(view.name().name());
      }
      binding = Binding.of(writer.render(checks), binding.namespace());
      cascades |= check == Describer.ViewCheck.CASCADED;
      checked.addAll(checks ? List.of(view.name().name()) : List.of());
    }
    return new Result(binding, checked);
  }

  public static SQLException checkRefusal(String view) {
    return SqlState.REFUSED.error(
        "Sherd cannot apply the CHECK OPTION of "
            + view
            + " to this statement. Write the view's table.");
  }

  private static Entry.@Nullable View viewOf(Binding binding) throws SQLException {
    Source target = binding.target();
    return target != null
            && binding.targets().size() < 2
            && target.node() instanceof From.Named named
            && binding.namespace().listed(named.name()) instanceof Entry.View view
        ? view
        : null;
  }

  /** A syntax error, so that the backend is asked for its own. */
  private static SQLException notSimple(Entry.View view) {
    return SqlState.SYNTAX.error(
        "Of the view " + view.name() + " it could write only plain columns of one table.");
  }

  private static Binding withoutStars(Binding binding) throws SQLException {
    Edits edits = new Edits(binding.tokens());
    StarExpander.expand(requireNonNull(binding.target()).block(), binding, edits);
    return edits.isEmpty() ? binding : Binding.of(edits.render(), binding.namespace());
  }

  private ViewWriter(Binding write, Entry.View view) throws SQLException {
    this.write = write;
    this.target = requireNonNull(write.target());
    this.view = view;
    this.syntax = write.syntax();
    this.edits = new Edits(write.tokens());
    this.query = Binding.of(view.query(), write.namespace());
    Block only = query.block((Query) query.statement());
    if (only == null
        || only.sources().size() != 1
        || only.outputs() == null
        || only.sources().get(0).table() == null
        || target.columns() == null) {
      throw notSimple(view);
    }
    this.block = only;
    this.base = only.sources().get(0);
    this.table = requireNonNull(base.table());
    this.aliased =
        Stream.concat(write.sources().stream(), query.sources().stream())
            .anyMatch(
                other -> !other.equals(base) && other.name().equalsIgnoreCase(table.name().name()));
    ViewInliner.requireNoHiddenTable(view, write);
  }

  private String qualifier() {
    return aliased
        ? "sherd_" + Integer.toHexString(view.name().hashCode())
        : syntax.quoteName(table.name().name());
  }

  private String render(boolean checks) throws SQLException {
    for (Map.Entry<Expr, Reference> use : write.referencesIn(write.tokens().all())) {
      replace(use.getKey(), use.getValue());
    }
    ColumnLabels.keep(write, edits);
    String name = table.name().quoted(syntax) + (aliased ? " AS " + qualifier() : "");
    Expr shown = block.where();
    String condition = shown == null ? "" : "(" + ofQuery(shown.span(), qualifier()) + ")";
    if (write.statement() instanceof Insert insert) {
      edits.replace(
          target.node().span(), name + (insert.columns() == null ? allColumns(insert) : ""));
      renameListed(insert);
      rename(insert.assignments());
    } else {
      Change change = (Change) write.statement();
      edits.replace(target.node().span(), ((From.Named) base.node()).only() + name);
      change.deleteTargets().forEach(each -> edits.replace(each.span(), qualifier()));
      rename(change.assignments());
      filter(change, condition);
    }
    boolean returns = !target.block().items().isEmpty();
    return edits.render()
        + (checks ? (returns ? ", " : " RETURNING ") + condition + " IS TRUE" : "");
  }

  private void replace(Expr expr, Reference reference) throws SQLException {
    if (!(reference instanceof Reference.ToColumn to)) {
      if (reference.columns().stream().anyMatch(this::isOfView)) {
        throw notSimple(view);
      }
    } else if (isOfView(to.column())) {
      Source source = to.column().source();
      Output output = output(to.column().name());
      String row = source.equals(target) ? qualifier() : syntax.quoteName(source.name());
      String stored = storedName(output);
      edits.replace(
          expr.span(),
          stored != null
              ? row + "." + stored
              : "(" + ofQuery(output.item().expr().span(), row) + ")");
    } else if (expr instanceof Expr.Name name && name.parts().size() == 1) {
      // The table may have a column of this name that the view does not show.
      edits.replace(expr.span(), to.column().quoted(syntax));
    }
  }

  /** An upsert's new row is a source of its own, at the same place in the text. */
  private boolean isOfView(ColumnRef column) {
    return column.source().node().span().equals(target.node().span());
  }

  private Output output(String column) throws SQLException {
    int position =
        requireNonNull(target.columns()).stream()
            .map(syntax::columnKey)
            .toList()
            .indexOf(syntax.columnKey(column));
    if (position < 0) {
      throw notSimple(view);
    }
    return requireNonNull(block.outputs()).get(position);
  }

  private @Nullable String storedName(Output output) {
    Column column = output.column() == null ? null : base.tableColumn(output.column().name());
    return column == null ? null : syntax.quoteName(column.name());
  }

  private String written(String column) throws SQLException {
    String stored = storedName(output(column));
    if (stored == null) {
      throw notSimple(view);
    }
    String other = viewNames.putIfAbsent(stored, syntax.columnKey(column));
    if (other != null && !other.equals(syntax.columnKey(column))) {
      throw SqlState.SYNTAX.error(
          other + " and " + column + " are one column of " + table.name() + ".");
    }
    return stored;
  }

  /** A part of the view's query, with its table's columns taken from the given row. */
  private String ofQuery(Span span, String row) throws SQLException {
    Edits inner = new Edits(query.tokens());
    for (Map.Entry<Expr, Reference> use : query.referencesIn(span)) {
      if (use.getValue().columns().stream().anyMatch(column -> column.source().equals(base))) {
        if (!(use.getValue() instanceof Reference.ToColumn to)) {
          throw notSimple(view);
        }
        String name = requireNonNull(base.tableColumn(to.column().name())).name();
        inner.replace(use.getKey().span(), row + "." + syntax.quoteName(name));
      }
    }
    return inner.render(span);
  }

  private String allColumns(Insert insert) throws SQLException {
    List<String> columns = requireNonNull(target.columns());
    Block first = insert.query() == null ? null : write.firstBlock(insert.query().body());
    int width =
        !insert.rows().isEmpty()
            ? insert.rows().get(0).size()
            : first != null && first.outputs() != null ? first.outputs().size() : columns.size();
    boolean fewer =
        width < columns.size() && (width == 0 || write.dialect().has(Dialect.Trait.SHORT_ROWS));
    StringJoiner list = new StringJoiner(", ", " (", ")");
    for (String column : fewer ? columns.subList(0, width) : columns) {
      list.add(written(column));
    }
    return list.toString();
  }

  /** The names in the list of columns, after SET, and after ON CONFLICT. */
  private void renameListed(Insert insert) throws SQLException {
    TokenReader in = new TokenReader(write.tokens());
    in.moveTo(target.node().span().to());
    if (insert.columns() != null && !insert.columns().isEmpty()) {
      renameList(in, true);
    }
    for (int i = insert.tail().from(); i < insert.tail().to(); i++) {
      in.moveTo(i);
      if (in.accept("ON", "CONFLICT") && in.sees("(")) {
        renameList(in, false);
      }
    }
  }

  private void renameList(TokenReader in, boolean anyElement) throws SQLException {
    do {
      in.next();
      if (!anyElement && !in.peek(1).word().matches("[,)]")) {
        throw notSimple(view);
      }
      edits.replace(Span.at(in.position()), written(in.name()));
      while (!in.atEnd()
          && !in.sees(",")
          && !in.sees(")")
          && !in.sees("ON")
          && !in.sees("RETURNING")) {
        in.skip();
      }
    } while (in.sees(","));
  }

  private void rename(List<Dml.Assignment> assignments) throws SQLException {
    String prefix = syntax.has(Syntax.Feature.MULTI_TABLE_WRITES) ? qualifier() + "." : "";
    for (Dml.Assignment assignment : assignments) {
      for (Expr.Name name : assignment.columns()) {
        edits.replace(name.span(), prefix + written(name.last()));
      }
    }
  }

  private void filter(Change change, String condition) throws SQLException {
    Expr where = change.where();
    if (condition.isEmpty()) {
      return;
    }
    if (target.nullable()) {
      throw notSimple(view);
    }
    if (where != null) {
      edits.replace(where.span(), condition + " AND (" + edits.render(where.span()) + ")");
    } else {
      int end = Math.min(change.returningSpan().from(), change.paging().orderSpan().from());
      edits.append(new Span(change.verb().from(), end), " WHERE " + condition + " ");
    }
  }
}
