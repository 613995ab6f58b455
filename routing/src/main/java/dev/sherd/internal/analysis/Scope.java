package dev.sherd.internal.analysis;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.syntax.From;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The columns that names can reach at one place in a statement.
 *
 * @param visible in the order of {@code *}
 * @param aliases the block whose result columns can be named here
 */
record Scope(
    @Nullable Scope outer, List<Source> sources, List<Visible> visible, @Nullable Block aliases) {
  /**
   * A column that an unqualified name can mean.
   *
   * @param columns more than one where a join merges them into a value that is neither
   */
  record Visible(String name, List<ColumnRef> columns) {
    Reference reference() {
      return columns.size() == 1
          ? new Reference.ToColumn(columns.get(0))
          : new Reference.Uncertain(columns);
    }
  }

  static Scope empty(@Nullable Scope outer) {
    return new Scope(outer, List.of(), List.of(), null);
  }

  static Scope of(@Nullable Scope outer, Source source) {
    List<String> names = source.columns == null ? List.of() : source.columns;
    return new Scope(
        outer,
        List.of(source),
        names.stream()
            .map(name -> new Visible(name, List.of(new ColumnRef(source, name))))
            .toList(),
        null);
  }

  Scope withAliases(@Nullable Block block) {
    return new Scope(outer, sources, visible, block);
  }

  Scope inside(@Nullable Scope other) {
    return new Scope(other, sources, visible, aliases);
  }

  boolean complete() {
    return sources.stream().allMatch(source -> source.columns != null);
  }

  List<Visible> named(String name, Syntax syntax) {
    String key = syntax.columnKey(name);
    return visible.stream()
        .filter(
            column ->
                column.name.length() == name.length() && syntax.columnKey(column.name).equals(key))
        .toList();
  }

  /** Joins two scopes, merging the columns of the given names. */
  Scope join(Scope right, From.Kind kind, List<String> using, Binding binding) {
    Syntax syntax = binding.syntax();
    List<Visible> columns = new ArrayList<>(visible);
    List<Visible> rightColumns = new ArrayList<>(right.visible);
    int merged = 0;
    for (String name : using) {
      List<Visible> a = named(name, syntax);
      List<Visible> b = right.named(name, syntax);
      if (a.isEmpty() || b.isEmpty() || !columns.contains(a.get(0))) {
        continue;
      }
      boolean converted = isConverted(a.get(0), b.get(0), binding);
      List<ColumnRef> both =
          new ArrayList<>(kind == From.Kind.RIGHT && !converted ? List.of() : a.get(0).columns);
      both.addAll(kind.keepsRight() || converted ? b.get(0).columns : List.of());
      int place = columns.indexOf(a.get(0));
      columns.remove(place);
      columns.add(
          syntax.has(Feature.USING_COLUMNS_FIRST) ? merged++ : place,
          new Visible(a.get(0).name, both));
      rightColumns.remove(b.get(0));
    }
    columns.addAll(rightColumns);
    List<Source> all = new ArrayList<>(sources);
    all.addAll(right.sources);
    return new Scope(outer, all, columns, null);
  }

  /** Whether the merged column may compare otherwise than a side, and so stands for neither. */
  private static boolean isConverted(Visible left, Visible right, Binding binding) {
    Column a = binding.origin(left.columns.get(0));
    Column b = binding.origin(right.columns.get(0));
    return binding.dialect().has(Dialect.Trait.USING_CONVERTS)
        && a != null
        && b != null
        && !a.type().equals(b.type())
        && !binding.sameFamily(left.columns.get(0), right.columns.get(0));
  }

  /** The source that a qualifier names, in this scope or an outer one. */
  @Nullable Source source(List<String> qualifier, Syntax syntax) {
    String key = syntax.tableKey(qualifier.get(qualifier.size() - 1));
    for (Source source : sources) {
      String schema = source.table == null ? "" : source.table.name().schema();
      boolean inSchema =
          qualifier.size() == 1
              || schema.isEmpty()
              || schema.equals(qualifier.get(qualifier.size() - 2));
      if (inSchema && syntax.tableKey(source.name).equals(key)) {
        return source;
      }
    }
    return outer == null ? null : outer.source(qualifier, syntax);
  }

  /**
   * A qualified name. SQLite goes on outward if the nearest source of that name lacks the column.
   */
  Reference resolve(List<String> qualifier, String name, Syntax syntax) {
    Source source = source(qualifier, syntax);
    if (source != null && source.columns == null) {
      return new Reference.ToColumn(new ColumnRef(source, name));
    }
    List<Visible> found = source == null ? List.of() : of(null, source).named(name, syntax);
    if (!found.isEmpty()) {
      return found.get(0).reference();
    }
    return outer == null || source == null
        ? new Reference.Uncertain(List.of())
        : outer.resolve(qualifier, name, syntax);
  }

  Reference resolve(String name, Syntax syntax) {
    List<Visible> found = named(name, syntax);
    if (found.size() == 1) {
      return found.get(0).reference();
    }
    List<ColumnRef> candidates = new ArrayList<>();
    found.forEach(column -> candidates.addAll(column.columns));
    if (found.isEmpty()) {
      Reference further = alias(name, syntax);
      further = further != null || outer == null ? further : outer.resolve(name, syntax);
      if (complete() && further != null) {
        return further;
      }
      candidates.addAll(further == null ? List.of() : further.columns());
      sources.stream()
          .filter(source -> source.columns == null)
          .forEach(source -> candidates.add(new ColumnRef(source, name)));
    }
    return new Reference.Uncertain(candidates);
  }

  Reference.@Nullable ToOutput alias(String name, Syntax syntax) {
    List<Output> outputs = aliases == null || aliases.outputs == null ? List.of() : aliases.outputs;
    // An alias that was written out wins over a column's own name.
    for (boolean written : new boolean[] {true, false}) {
      for (int i = 0; i < outputs.size(); i++) {
        Output output = outputs.get(i);
        boolean explicit = output.item().alias() != null || output.fromStar();
        if (explicit == written && syntax.columnKey(output.name()).equals(syntax.columnKey(name))) {
          return new Reference.ToOutput(requireNonNull(aliases), i);
        }
      }
    }
    return null;
  }
}
