package dev.sherd.internal.planner;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.Filter;
import dev.sherd.internal.plan.KeyFilter;
import dev.sherd.internal.plan.PartitionPruner;
import dev.sherd.internal.plan.TableAccess;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Operator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Turns the facts about a source into filters on its key and its partition column. */
final class Accesses {
  static final TableAccess SHARD_ZERO =
      new TableAccess(Table.unlisted(new ObjectName("", ""), List.of(), List.of()), null, null);

  private final Draft draft;
  private final IdentityHashMap<Expr, Value> values = new IdentityHashMap<>();
  private final Map<Source, TableAccess> made = new HashMap<>();

  Accesses(Draft draft) {
    this.draft = draft;
  }

  TableAccess of(Source source) throws SQLException {
    Table table = source.table();
    TableAccess access = table == null ? SHARD_ZERO : made.get(source);
    if (table != null && access == null) {
      Partitioning partitioning = table.partitioning();
      PartitionPruner pruner =
          partitioning == null
              ? null
              : new PartitionPruner(
                  partitioning,
                  type(table, partitioning.column()),
                  filter(source, List.of(partitioning.column()), compare -> true));
      access =
          new TableAccess(
              table,
              table.hashed() ? equalities(source, table.distribution().columns()) : null,
              pruner);
      made.put(source, access);
    }
    return requireNonNull(access);
  }

  /** The values that the facts allow for these columns. */
  KeyFilter equalities(Source source, List<String> columns) throws SQLException {
    Table table = requireNonNull(source.table());
    return new KeyFilter(
        columns.stream().map(column -> type(table, column)).toList(),
        filter(
            source, columns, compare -> compare.operator() == Operator.EQUAL && !compare.ofDate()));
  }

  private ValueType type(Table table, String column) {
    return draft.binding().dialect().valueType(table.column(column));
  }

  private Filter filter(Source source, List<String> columns, Predicate<Condition.Compare> usable)
      throws SQLException {
    List<Set<ColumnRef>> equal =
        columns.stream()
            .map(column -> draft.binding().equalTo(source.ref(column), source))
            .toList();
    Condition relevant =
        Condition.allOf(source.facts())
            .about(
                compare ->
                    usable.test(compare)
                        && equal.stream().anyMatch(set -> set.contains(compare.column())));
    return filter(relevant, equal);
  }

  private Filter filter(Condition condition, List<Set<ColumnRef>> equal) throws SQLException {
    List<Filter> parts = new ArrayList<>();
    if (condition instanceof Condition.Compare compare) {
      List<Value> operands = new ArrayList<>();
      for (Expr expr : compare.values()) {
        if (!values.containsKey(expr)) {
          values.put(expr, draft.value(expr));
        }
        operands.add(values.get(expr));
      }
      for (int column = 0; column < equal.size(); column++) {
        if (equal.get(column).contains(compare.column())) {
          parts.add(
              new Filter.Test(
                  column, compare.ofDate(), compare.operator(), operands, compare.array()));
        }
      }
    } else {
      for (Condition part :
          condition instanceof Condition.Or or ? or.parts() : ((Condition.And) condition).parts()) {
        parts.add(filter(part, equal));
      }
    }
    return parts.size() == 1
        ? parts.get(0)
        : condition instanceof Condition.Or ? new Filter.Or(parts) : new Filter.And(parts);
  }
}
