package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Colocation;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.prune.TableAccess;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.From;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A statement's text with physical names in place of logical ones. */
public final class PhysicalText {
  private final Binding binding;
  private final Edits edits;
  private final List<Source> slots = new ArrayList<>();
  private final List<String> fixedTables = new ArrayList<>();

  /** What stands for a table. */
  private enum Naming {
    /** A slot for each partitioned table. */
    ROUTED,
    /** Slot 0 for the table that is written. */
    TARGET_SLOT,
    EMPTY
  }

  private PhysicalText(Binding binding, Naming naming) {
    this.binding = binding;
    this.edits = new Edits(binding.tokens());
    Map<Source, String> unaliased = new HashMap<>();
    for (Source source : binding.sources()) {
      Table table = source.table();
      boolean target = source.equals(binding.target());
      if (table == null || !(source.node() instanceof From.Named named)) {
        continue;
      }
      if (!table.hasStandIn()
          && SystemView.of(table) == null
          && !(target && naming == Naming.TARGET_SLOT)) {
        fixedTables.add(table.name().name());
        continue;
      }
      String name =
          target && naming == Naming.TARGET_SLOT ? Tokens.slot(0) : name(source, table, naming);
      // Not every backend lets the table of a one-table write have an alias.
      boolean aliased = !named.alias().span().isEmpty();
      if (!aliased && target && isOnlyTable(named)) {
        unaliased.put(source, name);
      } else if (!aliased) {
        name += " AS " + binding.tokens().text(Span.at(named.nameSpan().to() - 1));
      }
      edits.replace(named.nameSpan(), name);
      if (table.partitioning() != null
          || binding.dialect().has(Dialect.Trait.SCHEMA_WIDE_INDEX_NAMES)) {
        edits.replace(named.hints(), "");
      }
    }
    dropSchemaQualifiers(
        binding, edits, source -> source.table() != null && source.table().hasStandIn());
    requalify(unaliased);
    if (binding.dialect().has(Dialect.Trait.NULL_MATCHES_ZERO_DATE)) {
      binding.forEachReference(this::testForNullOnly);
    }
    OptimizationFences.add(
        binding, edits, naming == Naming.ROUTED ? binding.dialect().unionFence() : "");
  }

  public static PhysicalText routed(Binding binding) throws SQLException {
    SherdCalls.requireNone(binding);
    return new PhysicalText(binding, Naming.ROUTED);
  }

  /** For a write whose other tables, if any, have no partitions. */
  public static Edits withTargetSlot(Binding binding) {
    return new PhysicalText(binding, Naming.TARGET_SLOT).edits;
  }

  public static Edits emptied(Binding binding) {
    Edits edits = new PhysicalText(binding, Naming.EMPTY).edits;
    binding.queries().forEach(query -> edits.replace(query.lock(), ""));
    return edits;
  }

  public static Template overEmptyTables(Binding binding) throws SQLException {
    return Template.of(emptied(binding).render(), binding.syntax());
  }

  /** An alias cannot take a schema, so {@code main.t.c} becomes {@code t.c}. */
  public static void dropSchemaQualifiers(Binding binding, Edits edits, Predicate<Source> aliased) {
    binding.forEachQualified(
        (expr, source) -> {
          if (aliased.test(source)) {
            edits.replace(new Span(expr.span().from(), expr.span().to() - 3), "");
          }
        });
  }

  /**
   * Replaces IS NULL on a partition column by {@code <=>}, which skips the search for zero dates.
   * Such a column never holds one.
   */
  private void testForNullOnly(Expr expr, Reference reference) {
    int next = expr.span().to();
    if (reference instanceof Reference.ToColumn to
        && binding.tokens().get(next).is("IS")
        && binding.tokens().get(next + 1).is("NULL")) {
      Table table = to.column().source().table();
      Partitioning partitioning = table == null ? null : table.partitioning();
      if (partitioning != null && partitioning.column().equals(to.column().name())) {
        edits.replace(Span.at(next), "<=>");
      }
    }
  }

  private void requalify(Map<Source, String> unaliased) {
    boolean returnsUnqualified = binding.syntax().has(Syntax.Feature.RETURNING_SEES_ONLY_TARGET);
    binding.forEachQualified(
        (expr, source) -> {
          String name = unaliased.get(source);
          if (name != null) {
            edits.replace(new Span(expr.span().from(), expr.span().to() - 2), name);
          } else if (returnsUnqualified
              && source.equals(binding.target())
              && source.table() != null) {
            requalifyReturning(expr, source);
          }
        });
  }

  /** SQLite's RETURNING knows the table only by its own name, which is now a physical one. */
  private void requalifyReturning(Expr expr, Source target) {
    if (target.block().items().stream()
        .anyMatch(item -> item.expr().anyMatch(part -> part.span().equals(expr.span())))) {
      edits.replace(new Span(expr.span().from(), expr.span().to() - 1), "");
    }
  }

  private boolean isOnlyTable(From.Named target) {
    return !(binding.statement() instanceof Change change)
        || (change.deleteTargets().isEmpty()
            && change.sources().size() == 1
            && change.sources().get(0).span().equals(target.span()));
  }

  private String name(Source source, Table table, Naming naming) {
    Syntax syntax = binding.syntax();
    if (SystemView.of(table) != null) {
      return table.columns().stream()
          .map(
              column ->
                  binding.dialect().sampleOf(column.type())
                      + " AS "
                      + syntax.quoteName(column.name()))
          .collect(Collectors.joining(", ", "(SELECT ", ")"));
    }
    if (table.partitioning() != null && naming == Naming.ROUTED) {
      slots.add(source);
      return NarrowedPartitions.text(Tokens.slot(slots.size() - 1), source, binding);
    }
    fixedTables.add(table.base().name());
    return table.base().quoted(syntax);
  }

  /** To be changed further, then rendered for {@link #query}. */
  public Edits edits() {
    return edits;
  }

  /**
   * The text as a statement for shards.
   *
   * @param driving the table whose rows every result row needs
   */
  public ShardQuery query(
      String text,
      BoundStatement bound,
      Colocation colocation,
      @Nullable Source driving,
      ShardQuery.Mode mode)
      throws SQLException {
    AccessPlanner accesses = new AccessPlanner(bound);
    List<TableAccess> slotted = new ArrayList<>();
    for (Source source : slots) {
      slotted.add(accesses.of(source));
    }
    List<TableAccess> routing = new ArrayList<>();
    for (Source source : binding.sources()) {
      if (source.stored() && !colocation.joinedByKey().contains(source)) {
        routing.add(accesses.of(narrowest(source, colocation, accesses)));
      }
    }
    Tokens tokens = binding.tokens();
    if (routing.isEmpty()
        && (!binding.isRepeatable(tokens.all())
            || IntStream.range(0, tokens.size()).anyMatch(i -> tokens.get(i).isUserVariable()))) {
      // An unknown function may use a sequence or table that exists only on shard 0, where user
      // variables live too.
      routing.add(AccessPlanner.SHARD_ZERO);
    }
    BitSet separate = new BitSet();
    for (int slot = 0; slot < slots.size(); slot++) {
      separate.set(slot, binding.readsSeparately(slots.get(slot)));
    }
    return new ShardQuery(
        bound.template(text),
        slotted,
        routing,
        fixedTables,
        slots.indexOf(driving),
        separate,
        mode);
  }

  /**
   * The source whose filters choose the shards. A table that is inner-joined to the anchor by key
   * shares its shards, so its global index can stand in for one that the anchor lacks.
   */
  private static Source narrowest(Source source, Colocation colocation, AccessPlanner accesses)
      throws SQLException {
    if (source.equals(colocation.anchor()) && accesses.of(source).lookup() == null) {
      for (Source joined : colocation.joinedByKey()) {
        if (joined.block().equals(source.block())
            && !joined.nullable()
            && accesses.of(joined).lookup() != null) {
          return joined;
        }
      }
    }
    return source;
  }
}
