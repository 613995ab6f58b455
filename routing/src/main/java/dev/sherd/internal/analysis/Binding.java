package dev.sherd.internal.analysis;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import dev.sherd.internal.syntax.Parser;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A parsed statement with every name resolved. */
public final class Binding {
  private volatile @Nullable Set<Source> separate;
  final Namespace namespace;
  final Tokens tokens;
  final Dml statement;
  final List<Source> sources = new ArrayList<>();
  final List<Block> blocks = new ArrayList<>();
  final IdentityHashMap<Expr, Reference> references = new IdentityHashMap<>();
  final IdentityHashMap<Expr, Source> qualifiers = new IdentityHashMap<>();
  final IdentityHashMap<Expr.Call, FunctionKind> calls = new IdentityHashMap<>();
  final IdentityHashMap<From, Source> sourcesByNode = new IdentityHashMap<>();
  final IdentityHashMap<Query.Select, Block> blocksBySelect = new IdentityHashMap<>();
  final IdentityHashMap<From.Join, List<Condition.Same>> usingPairs = new IdentityHashMap<>();
  final IdentityHashMap<From.Join, List<String>> usingNames = new IdentityHashMap<>();
  final Map<Span, List<Source>> sameRows = new HashMap<>();
  final List<Query> queries = new ArrayList<>();
  final List<Expr> operations = new ArrayList<>();

  /** A subquery's column is its inner column, wherever a filter on one may move to the other. */
  final List<Condition.Same> links = new ArrayList<>();

  @Nullable Source target;
  List<Source> targets = List.of();

  Binding(Namespace namespace, Tokens tokens, Dml statement) {
    this.namespace = namespace;
    this.tokens = tokens;
    this.statement = statement;
  }

  public static Binding of(String sql, Namespace namespace) throws SQLException {
    Tokens tokens = namespace.lex(sql);
    Edits longhand = new Edits(tokens);
    Dml statement = Parser.parse(tokens, longhand);
    if (!longhand.isEmpty()) {
      return of(longhand.render(), namespace);
    }
    Binding binding = new Binding(namespace, tokens, statement);
    new Binder(binding).bind();
    new FactFinder(binding).find();
    return binding;
  }

  public Namespace namespace() {
    return namespace;
  }

  public Dialect dialect() {
    return namespace.dialect();
  }

  public Syntax syntax() {
    return namespace.syntax();
  }

  public Tokens tokens() {
    return tokens;
  }

  public Dml statement() {
    return statement;
  }

  public List<Source> sources() {
    return Collections.unmodifiableList(sources);
  }

  public List<Block> blocks() {
    return Collections.unmodifiableList(blocks);
  }

  /** Every query in the statement, at any depth. */
  public List<Query> queries() {
    return Collections.unmodifiableList(queries);
  }

  /** Every expression that has others inside it, at any depth. */
  public List<Expr> operations() {
    return Collections.unmodifiableList(operations);
  }

  /** The table that the statement writes. */
  public @Nullable Source target() {
    return target;
  }

  /** The definition of the {@link #target}, if it has one. */
  public @Nullable Table targetTable() {
    return target == null ? null : target.table();
  }

  /** All the tables that an UPDATE or a DELETE writes. {@link #target} is the first. */
  public List<Source> targets() {
    return targets;
  }

  public Source source(From node) {
    return requireNonNull(sourcesByNode.get(node));
  }

  public Block block(Query.Select select) {
    return requireNonNull(blocksBySelect.get(select));
  }

  /** Null unless the query is one SELECT. */
  public @Nullable Block block(Query query) {
    return query.body() instanceof Query.Select select ? blocksBySelect.get(select) : null;
  }

  /** The block that names a query's columns: its first SELECT. */
  public @Nullable Block firstBlock(Query.Body body) {
    if (body instanceof Query.SetOperation operation) {
      return firstBlock(operation.arms().get(0));
    }
    if (body instanceof Query.Nested nested) {
      return firstBlock(nested.query().body());
    }
    return body instanceof Query.Select select ? blocksBySelect.get(select) : null;
  }

  public @Nullable Reference reference(Expr expr) {
    return references.get(expr);
  }

  /** Every name and star that is qualified, with the source that its qualifier names. */
  public void forEachQualified(BiConsumer<Expr, Source> action) {
    qualifiers.forEach(action);
  }

  public void forEachReference(BiConsumer<Expr, Reference> action) {
    references.forEach(action);
  }

  /** Every call, in the order of the text. */
  public List<Expr.Call> calls() {
    return calls.keySet().stream()
        .sorted(Comparator.comparingInt((Expr.Call call) -> call.span().from()))
        .toList();
  }

  public FunctionKind kind(Expr.Call call) {
    return calls.getOrDefault(call, FunctionKind.UNKNOWN);
  }

  public boolean isAggregate(Expr expr) {
    return expr instanceof Expr.Call call
        && call.window() == null
        && kind(call) == FunctionKind.AGGREGATE;
  }

  /** Each test, by physical address, of whether two sources of one table are at the same row. */
  public void forEachSameRow(BiConsumer<Span, List<Source>> action) {
    sameRows.forEach(action);
  }

  /** Each join with the names that it merges, by USING or NATURAL. */
  public void forEachJoin(BiConsumer<From.Join, List<String>> action) {
    usingNames.forEach(action);
  }

  /** The column pairs that USING or NATURAL compares. */
  public List<Condition.Same> usingPairs(From.Join join) {
    return usingPairs.getOrDefault(join, List.of());
  }

  /** The column that the expression is, directly or through a result column's name or position. */
  public @Nullable ColumnRef column(Expr expr) {
    Reference reference = references.get(expr.bare());
    if (reference instanceof Reference.ToOutput output) {
      return output.output().column();
    }
    return reference instanceof Reference.ToColumn column ? column.column() : null;
  }

  /** The stored column behind a column, through subqueries that only pass it on. */
  public @Nullable Column origin(ColumnRef column) {
    Output output = output(column);
    ColumnRef inner = output == null ? null : output.column();
    return inner == null ? column.source().tableColumn(column.name()) : origin(inner);
  }

  /** What a subquery that is one SELECT gives for its column. */
  public @Nullable Output output(ColumnRef column) {
    Source source = column.source();
    Block block = source.query == null || isRecursive(source) ? null : block(source.query);
    int index = source.columns == null ? -1 : source.columns.indexOf(column.name());
    List<Output> outputs = block == null ? null : block.outputs;
    return outputs == null || index < 0 || index >= outputs.size() ? null : outputs.get(index);
  }

  /** Whether a subquery, or a CTE, feeds this source alone. */
  public boolean ownsQuery(Source source) {
    return source.query != null
        && sources.stream()
            .noneMatch(
                other ->
                    !other.equals(source)
                        && source.cte != null
                        && other.cte != null
                        && other.cte.span().equals(source.cte.span()))
        && !isRecursive(source);
  }

  private static boolean isRecursive(Source source) {
    return source.cte != null && source.cte.span().contains(source.node.span());
  }

  /** Whether each evaluation of the text gives the same result, on any shard. */
  public boolean isRepeatable(Span span) {
    return calls.entrySet().stream()
        .noneMatch(
            call ->
                span.contains(call.getKey().span())
                    && call.getKey().window() == null
                    && (call.getValue() == FunctionKind.VOLATILE
                        || call.getValue() == FunctionKind.UNKNOWN));
  }

  /** Whether the text could stand alone: it names no column or CTE from outside itself. */
  public boolean isSelfContained(Span span) {
    return !isCorrelated(span)
        && sources.stream()
            .noneMatch(
                source ->
                    span.contains(source.node.span())
                        && source.cte != null
                        && !span.contains(source.cte.span()));
  }

  /** Each name, star and position within the span, in the order of the text. */
  public List<Map.Entry<Expr, Reference>> referencesIn(Span span) {
    List<Map.Entry<Expr, Reference>> found = new ArrayList<>();
    references.forEach(
        (expr, reference) -> {
          if (span.contains(expr.span())) {
            found.add(Map.entry(expr, reference));
          }
        });
    found.sort(Comparator.comparingInt(entry -> entry.getKey().span().from()));
    return found;
  }

  /** Every column that the text may name, in its subqueries too. */
  public List<ColumnRef> columnsIn(Span span) {
    return referencesIn(span).stream()
        .flatMap(entry -> entry.getValue().columns().stream())
        .toList();
  }

  /** Whether the text names a column from outside itself. */
  public boolean isCorrelated(Span span) {
    return referencesIn(span).stream()
        .map(Map.Entry::getValue)
        .anyMatch(
            reference ->
                reference instanceof Reference.ToOutput output
                    ? !span.contains(output.output().item().span())
                    : reference.columns().stream()
                        .anyMatch(column -> !span.contains(column.source().node.span())));
  }

  /** The columns that equal the given one in every row of the source that can matter. */
  public Set<ColumnRef> equalTo(ColumnRef column, Source source) {
    List<Condition> known = new ArrayList<>(source.facts);
    known.addAll(links);
    Set<ColumnRef> equal = new LinkedHashSet<>(List.of(column));
    boolean grew = true;
    while (grew) {
      grew = false;
      for (Condition fact : known) {
        if (fact instanceof Condition.Same same
            && equal.contains(same.left()) != equal.contains(same.right())) {
          equal.add(same.left());
          equal.add(same.right());
          grew = true;
        }
      }
    }
    return equal;
  }

  /** Whether two columns compare alike, so that what holds for one holds for an equal other. */
  public boolean sameFamily(ColumnRef a, ColumnRef b) {
    Column left = origin(a);
    Column right = origin(b);
    if (left == null || right == null) {
      return false;
    }
    ValueType type = dialect().valueType(left);
    return type.category() != ValueType.Category.UNHASHABLE
        && type.family().equals(dialect().valueType(right).family());
  }

  /** Whether each of its partitions needs a statement of its own. */
  public boolean readsSeparately(Source source) {
    if (separate == null) {
      separate = SeparatePartitions.of(this);
    }
    return separate.contains(source);
  }
}
