package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Condition;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.prune.Filter;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.prune.KeyFilter;
import dev.sherd.internal.plan.prune.Operand;
import dev.sherd.internal.plan.prune.PartitionPruner;
import dev.sherd.internal.plan.prune.RangeFilter;
import dev.sherd.internal.plan.prune.ShardFilter;
import dev.sherd.internal.plan.prune.TableAccess;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Operator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns the facts about a source into filters on its key and its partition column. */
public final class AccessPlanner {
  static final TableAccess SHARD_ZERO =
      new TableAccess(
          Table.unlisted(new ObjectName("", ""), List.of(), List.of()), null, null, null);

  private final BoundStatement bound;
  private final IdentityHashMap<Expr, Value> values = new IdentityHashMap<>();
  private final Map<Source, TableAccess> made = new HashMap<>();

  public AccessPlanner(BoundStatement bound) {
    this.bound = bound;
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
                  filter(
                      source,
                      List.of(partitioning.column()),
                      compare -> compare.operator() != Operator.LIKE));
      access =
          new TableAccess(
              table, shards(source, table.distribution()), pruner, lookup(source, table));
      made.put(source, access);
    }
    return requireNonNull(access);
  }

  private @Nullable ShardFilter shards(Source source, Distribution distribution)
      throws SQLException {
    List<String> key = distribution.columns();
    return switch (distribution.kind()) {
      case HASH -> equalities(source, key);
      case RANGE ->
          new RangeFilter(
              distribution,
              type(requireNonNull(source.table()), key.get(0)),
              filter(source, key, compare -> !compare.ofDate()));
      default -> null;
    };
  }

  /**
   * The look-up in a global index that serves the source's filters, or null. Equality look-ups are
   * preferred to ranges.
   */
  private @Nullable IndexLookup lookup(Source source, Table table) throws SQLException {
    for (boolean equalOnly : new boolean[] {true, false}) {
      for (GlobalIndex index : table.globalIndexes()) {
        if (index.job() == null
            && index.formula() == null
            && (equalOnly || index.distribution().kind() == Distribution.Kind.RANGE)) {
          List<String> key =
              index.distribution().columns().isEmpty()
                  ? index.columns()
                  : index.distribution().columns();
          Filter filter =
              filter(
                  source,
                  index.columns(),
                  compare ->
                      isRepeatable(compare)
                          && (!equalOnly || compare.operator() == Operator.EQUAL));
          if (key.stream()
              .allMatch(column -> constrains(filter, index.columns().indexOf(column)))) {
            return lookup(source, table, index, filter);
          }
        }
      }
    }
    return null;
  }

  /**
   * Whether the index can be asked with the comparison's values. A computed value may compare
   * differently from its expression.
   */
  private boolean isRepeatable(Condition.Compare compare) {
    return !compare.ofDate()
        && (bound.has(Dialect.Trait.VALUES_COMPARE_AS_EXPRESSIONS)
            || compare.values().stream().allMatch(Expr::isValue));
  }

  /** Whether a row with NULL in the column, which has no entry, cannot pass. */
  private static boolean constrains(Filter filter, int column) {
    if (filter instanceof Filter.And and) {
      return and.parts().stream().anyMatch(part -> constrains(part, column));
    }
    return filter instanceof Filter.Or or
        ? or.parts().stream().allMatch(part -> constrains(part, column))
        : ((Filter.Test) filter).column() == column;
  }

  private IndexLookup lookup(Source source, Table table, GlobalIndex index, Filter filter)
      throws SQLException {
    ObjectName entries = index.entries(table).base();
    List<Operand> operands = new ArrayList<>();
    String sql =
        "SELECT "
            + String.join(
                ", ", GlobalIndex.BUCKET, GlobalIndex.PARTITION, GlobalIndex.PARTITION_TEXT)
            + " FROM "
            + entries.quoted(bound.binding().syntax())
            + " WHERE "
            + render(filter, index, operands)
            + " LIMIT "
            + (IndexLookup.MOST_ENTRIES + 1);
    return new IndexLookup(
        index,
        entries.name(),
        shards(source, index.distribution()),
        bound.template(sql),
        operands,
        isOneColocatedKey(table, index, filter));
  }

  private static boolean isOneColocatedKey(Table table, GlobalIndex index, Filter filter) {
    Column.Identity identity = table.column(index.columns().get(0)).identity();
    return identity != null
        && identity.sequence().colocated()
        && index.local().unique()
        && index.columns().size() == 1
        && filter instanceof Filter.Test test
        && test.operator() == Operator.EQUAL
        && test.values().size() == 1
        && !test.array();
  }

  private static String render(Filter filter, GlobalIndex index, List<Operand> operands) {
    if (filter instanceof Filter.Test test) {
      StringJoiner markers = new StringJoiner(", ", " (", ")");
      for (Operand value : test.values()) {
        markers.add(Tokens.marker(operands.size()));
        operands.add(value);
      }
      // One marker may stand for several values.
      return index.keyColumn(index.columns().get(test.column()))
          + (test.array()
              ? " = ANY"
              : test.operator() == Operator.EQUAL ? " IN" : " " + test.operator().symbol())
          + markers;
    }
    StringJoiner parts = new StringJoiner(filter instanceof Filter.Or ? " OR " : " AND ", "(", ")");
    for (Filter part :
        filter instanceof Filter.Or or ? or.parts() : ((Filter.And) filter).parts()) {
      parts.add(render(part, index, operands));
    }
    return parts.setEmptyValue(filter instanceof Filter.Or ? "1 = 0" : "1 = 1").toString();
  }

  /** The values that the facts allow for these columns. */
  public KeyFilter equalities(Source source, List<String> columns) throws SQLException {
    Table table = requireNonNull(source.table());
    return new KeyFilter(
        columns.stream().map(column -> type(table, column)).toList(),
        filter(
            source, columns, compare -> compare.operator() == Operator.EQUAL && !compare.ofDate()));
  }

  private ValueType type(Table table, String column) {
    return bound.binding().dialect().valueType(table.column(column));
  }

  private Filter filter(Source source, List<String> columns, Predicate<Condition.Compare> usable)
      throws SQLException {
    List<Set<ColumnRef>> equal =
        columns.stream()
            .map(column -> bound.binding().equalTo(source.ref(column), source))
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
      List<Operand> operands = new ArrayList<>();
      for (Expr expr : compare.values()) {
        if (!values.containsKey(expr)) {
          values.put(expr, bound.value(expr));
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
