package dev.sherd.internal.planner.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Output;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.LosslessColumns;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Splits off the locks of a statement that no one shard can take as it runs. */
public final class LockPlanner {
  private LockPlanner() {}

  /** Null if the statement can do without. */
  public static @Nullable CompoundPlan plan(Binding binding) throws SQLException {
    if (!ReadPlanner.locks(binding)
        || binding.sources().stream().noneMatch(Source::keyed)
        || binding.namespace().catalog().ring().shards().length == 1) {
      return null;
    }
    CompoundPlan first = lockFirst(binding);
    return first != null || binding.dialect().has(Dialect.Trait.LOCKS_SCANNED_ROWS)
        ? first
        : lockedJoin(binding);
  }

  /** Plans a LOCK TABLE that lasts to the end of the transaction. */
  public static CompoundPlan lockTables(Tokens tokens, Namespace namespace) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    in.expect("LOCK");
    in.accept("TABLE");
    List<String> onFirst = new ArrayList<>();
    List<String> onOthers = new ArrayList<>();
    do {
      int start = in.position();
      in.accept("ONLY");
      Entry entry = namespace.listed(in.qualifiedName());
      in.accept("*");
      // Another connection could add a partition, or move rows, without waiting for the lock.
      if (entry instanceof Entry.View
          || (entry instanceof Table table
              && (table.partitioning() != null || table.moveState().watched()))) {
        throw SqlState.REFUSED.error(
            "LOCK TABLE cannot cover "
                + entry.name()
                + ", which is a view, has partitions or is being moved. Lock its rows, or take an advisory lock.");
      }
      if (entry instanceof Table table && table.hasStandIn()) {
        String base = table.base().quoted(tokens.syntax());
        onFirst.add(base);
        onOthers.add(base);
      } else {
        onFirst.add(tokens.text(in.since(start)));
      }
    } while (in.accept(","));
    String mode = " " + tokens.text(new Span(in.position(), tokens.size()));
    return new CompoundPlan.LockTables(
        onFirst.stream().map(name -> "LOCK TABLE " + name + mode).toList(),
        onOthers.stream().map(name -> "LOCK TABLE " + name + mode).toList());
  }

  private static CompoundPlan.@Nullable LockFirst lockFirst(Binding binding) throws SQLException {
    Tokens tokens = binding.tokens();
    for (Query query : binding.queries()) {
      Span span = query.span();
      Block block = binding.block(query);
      if (!query.lock().isEmpty()
          && tokens.get(span.from() - 1).is("(")
          && tokens.get(span.to()).is(")")
          && !tokens.get(span.from() - 2).is("EXISTS")
          && !(binding.statement() instanceof Query outer && isArm(query, outer.body()))
          && binding.isSelfContained(span)
          && block != null
          && keepsValues(block, binding)) {
        return new CompoundPlan.LockFirst(
            tokens.text(new Span(0, span.from())),
            LosslessColumns.query(tokens.text(span), binding.namespace()),
            tokens.text(new Span(span.to(), tokens.size())),
            tokens.get(span.from() - 2).is("IN"));
      }
    }
    return null;
  }

  private static boolean isArm(Query query, Query.Body body) {
    return !(body instanceof Query.Select) && body.span().contains(query.span());
  }

  /** Whether its results are stored columns that compare as parameters just as they did. */
  private static boolean keepsValues(Block block, Binding binding) throws SQLException {
    List<Output> outputs = block.outputs();
    if (outputs == null || outputs.isEmpty()) {
      return false;
    }
    if (binding.dialect().has(Dialect.Trait.VALUES_COMPARE_AS_EXPRESSIONS)) {
      return !CollationCheck.mayMatter(binding.tokens(), binding.namespace())
          || outputs.stream()
              .allMatch(
                  output ->
                      stored(output, binding)
                          .filter(column -> column.collation().matches("|default"))
                          .isPresent());
    }
    // A text then takes the collation of the column that it is compared with.
    Set<String> collations =
        binding.sources().stream()
            .flatMap(source -> Stream.ofNullable(source.table()))
            .flatMap(table -> table.columns().stream())
            .map(Column::collation)
            .filter(collation -> !collation.isEmpty())
            .collect(Collectors.toSet());
    return outputs.stream()
        .allMatch(
            output ->
                stored(output, binding)
                    .filter(
                        column ->
                            binding.dialect().valueType(column).category()
                                != ValueType.Category.UNHASHABLE)
                    .filter(column -> column.collation().isEmpty() || collations.size() == 1)
                    .isPresent());
  }

  private static Optional<Column> stored(Output output, Binding binding) {
    return Optional.ofNullable(output.column()).map(binding::origin);
  }

  private static CompoundPlan.@Nullable LockedJoin lockedJoin(Binding binding) throws SQLException {
    Block block = binding.statement() instanceof Query query ? binding.block(query) : null;
    if (block == null || Colocation.of(binding, block).obstacle() == null) {
      return null;
    }
    Tokens tokens = binding.tokens();
    Query query = (Query) binding.statement();
    Query.Select select = requireNonNull(block.select());
    TokenReader in = new TokenReader(tokens.slice(query.lock()));
    while (!in.atEnd() && !in.sees("OF")) {
      in.next();
    }
    String strength = in.tokens().text(in.since(0));
    Set<String> names = new HashSet<>();
    while (in.acceptAny("OF", ",")) {
      names.add(in.name());
    }
    String clause =
        " " + strength + " " + in.tokens().text(new Span(in.position(), in.tokens().size()));
    List<Source> locked =
        block.sources().stream()
            .filter(each -> names.isEmpty() || names.contains(each.name()))
            .toList();
    if (binding.queries().stream()
            .anyMatch(each -> each.lock().isEmpty() == each.span().equals(query.span()))
        || tokens.words(query.lock()).matches(" FOR .* FOR .*|.* READ .*")
        || locked.size() < names.size()
        || !locked.stream().allMatch(LockPlanner::isLockable)
        || query.paging().offset() != null
        || block.aggregated()
        || block.hasWindows()
        || select.distinct()
        || !binding.isRepeatable(new Span(select.source().from(), tokens.size()))) {
      return null;
    }

    Syntax syntax = binding.syntax();
    List<CompoundPlan.LockedTable> tables = new ArrayList<>();
    for (Source source : locked) {
      List<String> key =
          requireNonNull(source.table()).rowKey().stream()
              .map(name -> source.ref(name).quoted(syntax))
              .toList();
      String from = tokens.text(source.node().span());
      tables.add(
          new CompoundPlan.LockedTable(
              key,
              new CompoundPlan.Filtered(
                  "SELECT " + String.join(", ", key) + " FROM " + from + " WHERE 1 = 1", clause)));
    }
    String keys =
        tables.stream().flatMap(table -> table.key().stream()).collect(Collectors.joining(", "));
    Edits sorted = new Edits(tokens);
    for (Map.Entry<Expr, Reference> use : binding.referencesIn(query.paging().orderSpan())) {
      if (use.getValue() instanceof Reference.ToOutput to) {
        ColumnRef column = to.output().column();
        sorted.replace(
            use.getKey().span(),
            column != null
                ? column.quoted(syntax)
                : "(" + tokens.text(to.output().item().expr().span()) + ")");
      }
    }
    Expr where = select.where();
    String source =
        where == null
            ? tokens.text(select.source()) + " WHERE 1 = 1"
            : tokens.text(new Span(select.source().from(), where.span().from()))
                + " ("
                + tokens.text(where.span())
                + ")";
    Span rest = new Span(select.source().to(), query.lock().from());
    return new CompoundPlan.LockedJoin(
        new CompoundPlan.Filtered(
            tokens.text(new Span(0, select.head().to())) + " " + keys + " " + source,
            " " + sorted.render(rest)),
        new CompoundPlan.Filtered(
            tokens.text(new Span(0, select.source().from())) + " " + source,
            " " + tokens.text(rest)),
        tables,
        tokens.words(query.lock()).contains(" SKIP"));
  }

  private static boolean isLockable(Source source) {
    Table table = source.table();
    return table != null && !source.nullable() && !table.rowKey().isEmpty();
  }
}
