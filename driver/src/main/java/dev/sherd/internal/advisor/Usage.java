package dev.sherd.internal.advisor;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Insert;
import dev.sherd.internal.syntax.Operator;
import dev.sherd.internal.syntax.Parser;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How one statement of the server's statistics finds its rows.
 *
 * @param written null for a query
 */
record Usage(
    String sql, long calls, List<Use> uses, @Nullable ObjectName written, boolean inserts) {
  /**
   * One table in the statement.
   *
   * @param pinned the columns that must equal one value
   * @param joined by column, those of the statement's other tables that it must equal
   */
  record Use(ObjectName table, Set<String> pinned, Map<String, Set<Place>> joined) {}

  /** Null unless Sherd can parse it, and it names one of these tables. */
  static @Nullable Usage of(String sql, long calls, Set<ObjectName> tables, Namespace namespace) {
    try {
      Tokens tokens = Tokens.of(sql, namespace.syntax());
      if (!Parser.handles(tokens)) {
        return null;
      }
      Binding binding = Binding.of(Shape.ofPrepared(tokens).text(), namespace);
      List<Use> uses = new ArrayList<>();
      for (Source source : binding.sources()) {
        Table table = source.table();
        if (table != null && tables.contains(table.name())) {
          uses.add(use(source, table, binding));
        }
      }
      Source target = binding.target();
      Table written = target == null ? null : target.table();
      return uses.isEmpty()
          ? null
          : new Usage(
              sql,
              calls,
              uses,
              written == null ? null : written.name(),
              binding.statement() instanceof Insert);
    } catch (SQLException unreadable) {
      // The server has put markers in places where SQL allows none, or has cut the text off.
      return null;
    }
  }

  private static Use use(Source source, Table table, Binding binding) {
    Set<ColumnRef> compared = new HashSet<>();
    for (Condition fact : source.facts()) {
      if (fact instanceof Condition.Compare compare
          && compare.operator() == Operator.EQUAL
          && compare.values().size() == 1
          && !compare.array()
          && !compare.ofDate()) {
        compared.add(compare.column());
      }
    }
    boolean inserted = source.equals(binding.target()) && binding.statement() instanceof Insert;
    Set<String> pinned = new HashSet<>();
    Map<String, Set<Place>> joined = new HashMap<>();
    for (Column column : table.visibleColumns()) {
      Set<ColumnRef> equal = binding.equalTo(source.ref(column.name()), source);
      if (inserted || !Collections.disjoint(equal, compared)) {
        pinned.add(column.name());
      }
      for (ColumnRef other : equal) {
        Table theirs = other.source().table();
        if (theirs != null
            && !other.source().equals(source)
            && other.source().tableColumn(other.name()) != null) {
          joined
              .computeIfAbsent(column.name(), first -> new HashSet<>())
              .add(
                  new Place(
                      theirs.name(),
                      requireNonNull(other.source().tableColumn(other.name())).name()));
        }
      }
    }
    return new Use(table.name(), pinned, joined);
  }
}
