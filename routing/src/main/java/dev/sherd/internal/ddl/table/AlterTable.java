package dev.sherd.internal.ddl.table;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.constraint.ConstraintCheck;
import dev.sherd.internal.ddl.constraint.ConstraintNames;
import dev.sherd.internal.ddl.constraint.Elements;
import dev.sherd.internal.ddl.constraint.ForeignKeys;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.ddl.constraint.LayoutCheck;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** ALTER TABLE with actions on columns and constraints. */
public final class AlterTable {
  private final Tokens tokens;
  private final DdlContext context;
  private final Syntax syntax;
  private final Table table;
  private final AlterActions actions;

  public AlterTable(TokenReader in, Table table, DdlContext context) throws SQLException {
    this.tokens = in.tokens();
    this.context = context;
    this.syntax = context.syntax();
    this.table = table;
    this.actions = new AlterActions(in, table, context);
  }

  public SchemaChange plan() throws SQLException {
    Elements elements = actions.elements;
    if (table.hasStandIn()) {
      elements.deriveNames(table);
    }
    Edits first = edits(null);
    Map<Constraint, ForeignKey> early =
        table.hasStandIn() ? Map.of() : new ConstraintCheck(context).all(table, elements, tokens);
    Set<Span> skipped = enforce(early, table, first);
    // A table that is its own stand-in has only the keys that the backend checks.
    actions.droppedKeys.forEach(
        (action, key) ->
            skipped.addAll(key.byBackend() || table.hasStandIn() ? Set.of() : Set.of(action)));
    List<String> trial = new ArrayList<>(statement(table.name().quoted(syntax), first, skipped));
    trial.addAll(elements.commentStatements(table.name()));
    trial.addAll(guardAgain());
    trial.addAll(actions.afterwards);
    return new SchemaChange(
        trial, table.hasStandIn() ? List.of(table.name()) : List.of(), () -> effects(early));
  }

  private SchemaChange.Effects effects(Map<Constraint, ForeignKey> early) throws SQLException {
    Table altered =
        actions.elements.annotate(redescribed(table, actions.renamed, context), table.id() != 0);
    for (UnaryOperator<Table> change : actions.catalogChanges) {
      altered = change.apply(altered);
    }
    LayoutCheck.requireNoLargeObject(altered, context);
    requirePlacementKept(altered);
    requireKeysKept(altered);
    ConstraintCheck check = new ConstraintCheck(context);
    Map<Constraint, ForeignKey> added =
        table.hasStandIn() ? check.all(altered, actions.elements, tokens) : early;
    List<ForeignKey> keys = new ArrayList<>(altered.foreignKeys());
    keys.removeIf(key -> actions.droppedKeys.containsValue(key));
    for (ForeignKey key : added.values()) {
      keys.add(ForeignKeys.spelled(key, altered, context));
    }
    altered = altered.withKeys(altered.indexes(), keys);
    requireAlone(
        Stream.concat(
            check.wanted().stream().map(GlobalIndexes.Wanted::columns),
            added.values().stream().filter(ForeignKey::bySherd).map(ForeignKey::columns)),
        altered);
    List<Entry> children = ForeignKeys.children(altered, actions.renamed, context);
    List<Step> indexes = ForeignKeys.indexes(altered, added.values(), context);
    SchemaChange.Effects own =
        table.hasStandIn()
            ? GlobalIndexes.follow(table, onEveryShard(altered, added), check.wanted(), context)
            : new SchemaChange.Effects(List.of(), listed(altered));
    return own.with(
        indexes, List.of(), Stream.concat(own.entries().stream(), children.stream()).toList());
  }

  private SchemaChange.Effects onEveryShard(Table altered, Map<Constraint, ForeignKey> added)
      throws SQLException {
    requireEqualCopies(altered);
    List<Step> steps = new ArrayList<>();
    Edits physical = edits(table);
    Set<Span> skipped = enforce(added, altered, physical);
    actions.droppedKeys.forEach(
        (action, key) -> skipped.addAll(key.byBackend() ? Set.of() : Set.of(action)));
    statement(Step.physicalName(table, syntax) + droppingHiddenKey(), physical, skipped)
        .forEach(sql -> steps.add(Step.onEachPhysical(table, sql)));
    // Only shard 0's stand-in has foreign keys, since only it has every parent.
    Edits standIn = edits(null);
    Set<Span> keyActions = new HashSet<>(actions.droppedKeys.keySet());
    added.keySet().forEach(constraint -> leaveOut(constraint, standIn, keyActions));
    statement(table.name().quoted(syntax), standIn, keyActions)
        .forEach(sql -> steps.add(Step.onOthers(sql)));
    guardAgain().forEach(sql -> steps.add(Step.onOthers(sql)));
    return new SchemaChange.Effects(steps, undo(altered), List.of(altered));
  }

  private String droppingHiddenKey() {
    if (!actions.replacesHiddenKey) {
      return "";
    }
    Index key =
        table.indexes().stream()
            .filter(index -> index.kind() == Index.Kind.PRIMARY)
            .findFirst()
            .orElseThrow();
    return context.has(Trait.INLINE_INDEXES)
        ? " DROP PRIMARY KEY,"
        : " DROP CONSTRAINT " + Step.physicalName(key.name(), table.id()) + ",";
  }

  /** MariaDB and MySQL drop a check that names no column along with any column. */
  private List<String> guardAgain() {
    return actions.dropsColumn && table.hasStandIn() && context.has(Trait.INLINE_INDEXES)
        ? context.guard(table.name())
        : List.of();
  }

  /** A table of shard 0 enters the catalog once Sherd has something to know of it. */
  private List<Entry> listed(Table altered) {
    if (table.id() != 0) {
      return List.of(altered);
    }
    Catalog catalog = context.namespace().catalog();
    boolean needed =
        altered.columns().stream().anyMatch(Column::generated)
            || altered.foreignKeys().stream().anyMatch(key -> catalog.table(key.parent()) != null)
            || (!altered.foreignKeys().isEmpty()
                && !catalog.writeDependencies().watchedReferrers(table.name()).isEmpty());
    return needed
        ? List.of(
            new Table(
                catalog.version() + 1,
                altered.name(),
                0,
                altered.distribution(),
                null,
                altered.columns(),
                altered.indexes(),
                altered.foreignKeys(),
                altered.comment()))
        : List.of();
  }

  /** The table as shard 0 now describes it, with all that only Sherd knows carried over. */
  static Table redescribed(Table table, Map<String, String> renamed, DdlContext context)
      throws SQLException {
    Table described = context.describe(table.name());
    UnaryOperator<String> rename = name -> renamed.getOrDefault(name, name);
    List<Column> columns = new ArrayList<>();
    for (Column column : described.columns()) {
      columns.add(
          table.columns().stream()
              .filter(old -> rename.apply(old.name()).equals(column.name()))
              .findFirst()
              .map(column::withAdditionsOf)
              .orElse(column));
    }
    table.columns().stream().filter(Column::hidden).forEach(columns::add);
    List<Index> indexes = new ArrayList<>(described.indexes());
    table.indexes().stream()
        .filter(
            index ->
                index.columns().equals(List.of(Column.AUTO_ID)) && described.primaryKey().isEmpty())
        .forEach(indexes::add);
    Partitioning partitioning = table.partitioning();
    return table
        .withColumns(columns)
        .withKeys(indexes, ForeignKeys.own(table, described, rename))
        .withGlobals(table.globalIndexes().stream().map(index -> index.renamed(rename)).toList())
        .withLayout(
            table.distribution().on(table.distribution().columns().stream().map(rename).toList()),
            partitioning == null
                ? null
                : partitioning.on(rename.apply(partitioning.column()), partitioning.grain()));
  }

  private void requirePlacementKept(Table altered) throws SQLException {
    for (String name : table.placementColumns()) {
      Column before = table.column(name);
      Column after = altered.column(actions.renamed.getOrDefault(name, name));
      if (after.computed() != before.computed()) {
        throw AlterActions.placesRows(table, name, "become a generated column");
      }
      boolean reordered =
          table.distribution().kind() == Distribution.Kind.RANGE
              && !before.collation().equals(after.collation());
      if (!keepsValues(before, after, context) || reordered) {
        throw AlterActions.placesRows(table, name, "take another type or collation");
      }
    }
  }

  private void requireKeysKept(Table altered) throws SQLException {
    for (String name : context.namespace().catalog().writeDependencies().foreignKeyColumns(table)) {
      Column after = altered.find(actions.renamed.getOrDefault(name, name), syntax);
      if (after != null
          && (actions.recomputed.contains(name)
              || !keepsValues(table.column(name), after, context))) {
        throw SqlState.REFUSED.error(
            "A foreign key depends on the values of "
                + name
                + " in "
                + table.name()
                + ", so it can only be widened. Drop the key first, and add it again afterwards.");
      }
    }
  }

  /**
   * Where DDL is not transactional, a key that the old rows break is dropped again, but the rest of
   * its statement would stay.
   */
  private void requireAlone(Stream<List<String>> newKeys, Table altered) throws SQLException {
    Set<String> allNull =
        actions.added.stream()
            .map(column -> requireNonNull(altered.find(column.name, syntax)))
            .filter(
                column ->
                    column.nullable()
                        && !column.computed()
                        && (column.defaultSql() == null
                            || column.defaultSql().equalsIgnoreCase("NULL")))
            .map(column -> syntax.columnKey(column.name()))
            .collect(Collectors.toSet());
    if (context.has(Trait.INLINE_INDEXES)
        && (actions.spans.size() > 1 || !actions.added.isEmpty())
        && newKeys.anyMatch(
            columns -> columns.stream().map(syntax::columnKey).noneMatch(allNull::contains))) {
      throw SqlState.REFUSED.error(
          "If the rows of "
              + table.name()
              + " broke the new key, the rest of this ALTER TABLE could not be taken back. Add the key in a statement of its own.");
    }
  }

  /** Whether every value stays, with its token. A narrower type may cut one without an error. */
  public static boolean keepsValues(Column before, Column after, DdlContext context) {
    Dialect dialect = context.namespace().dialect();
    ValueType type = dialect.valueType(after);
    boolean same =
        before.type().equals(after.type()) && before.collation().equals(after.collation());
    boolean widened =
        type.family().equals(dialect.valueType(before).family())
            && (type.category() == ValueType.Category.INTEGER
                || type.category() == ValueType.Category.TEXT);
    return before.computed() == after.computed()
        && (same || (widened && length(after, context) >= length(before, context)));
  }

  private static long length(Column column, DdlContext context) {
    String digits = column.type().replaceAll("\\D", "");
    boolean text =
        context.namespace().dialect().valueType(column).category() == ValueType.Category.TEXT;
    if (!text) {
      return context.namespace().dialect().positiveBits(column.type());
    }
    return digits.isEmpty() ? Long.MAX_VALUE : Long.parseLong(digits);
  }

  private void requireEqualCopies(Table altered) throws SQLException {
    for (ColumnDefinition definition : actions.added) {
      String value = requireNonNull(altered.find(definition.name, syntax)).defaultSql();
      if (table.broadcast() && value != null && !Planner.isConstant(value, context.namespace())) {
        throw SqlState.REFUSED.error(
            "The default of "
                + definition.name
                + " would give the copies of the broadcast table "
                + table.name()
                + " different values. Add the column without it, then UPDATE it and set the"
                + " default.");
      }
    }
  }

  private Edits edits(@Nullable Table physical) {
    Edits edits = new Edits(tokens);
    actions.elements.translate(edits, table.id() != 0);
    actions.elements.writeNames(edits, physical);
    actions.replacements.forEach(edits::replace);
    if (physical != null) {
      actions.physicalNames.forEach(
          token ->
              edits.replace(Span.at(token), Step.physicalName(tokens.name(token), table.id())));
    }
    return edits;
  }

  /** Returns the actions that have nothing left to do. */
  private Set<Span> enforce(Map<Constraint, ForeignKey> keys, Table child, Edits edits) {
    Set<Span> skipped = new HashSet<>();
    keys.forEach(
        (constraint, key) -> {
          if (key.byBackend()) {
            new ConstraintCheck(context).pointAtRows(constraint, key, child, edits);
          } else {
            leaveOut(constraint, edits, skipped);
          }
        });
    return skipped;
  }

  private void leaveOut(Constraint constraint, Edits edits, Set<Span> skipped) {
    if (constraint.isInline()) {
      actions.elements.remove(constraint, edits);
    } else {
      actions.spans.stream()
          .filter(action -> action.contains(constraint.span()))
          .forEach(skipped::add);
    }
  }

  private List<String> statement(String name, Edits edits, Set<Span> skipped) {
    String text =
        actions.spans.stream()
            .filter(action -> !skipped.contains(action))
            .map(edits::render)
            .collect(Collectors.joining(", "));
    return text.isEmpty() ? List.of() : List.of("ALTER TABLE " + name + " " + text);
  }

  /** Takes back the actions that a shard's rows can make fail, where DDL is not transactional. */
  private List<Step> undo(Table altered) throws SQLException {
    if (!context.has(Trait.INLINE_INDEXES)) {
      return List.of();
    }
    List<String> undo = new ArrayList<>();
    for (Constraint constraint : actions.elements.constraints) {
      String name = actions.elements.name(constraint);
      if (ConstraintNames.isSchemaWide(constraint.kind(), context) && !name.isEmpty()) {
        undo.add(
            (constraint.kind() == Constraint.Kind.FOREIGN
                    ? "DROP FOREIGN KEY "
                    : "DROP CONSTRAINT ")
                + Step.physicalName(name, table.id()));
      }
    }
    altered.indexes().stream()
        .filter(index -> table.indexes().stream().noneMatch(old -> old.name().equals(index.name())))
        .forEach(index -> undo.add("DROP INDEX " + syntax.quoteName(index.name())));
    if (actions.replacesHiddenKey) {
      undo.add("ADD PRIMARY KEY (" + Column.AUTO_ID + ")");
    }
    actions.added.forEach(column -> undo.add("DROP COLUMN " + syntax.quoteName(column.name)));
    actions.formerDefinitions.forEach(
        (name, definition) ->
            undo.add("CHANGE COLUMN " + syntax.quoteName(name) + " " + definition));
    if (actions.destroys && !undo.isEmpty()) {
      throw SqlState.REFUSED.error(
          "If a shard's rows made this ALTER TABLE fail, what it dropped on other shards could not"
              + " be put back. Drop in a statement of its own.");
    }
    return undo.stream()
        .map(
            action ->
                Step.onEachPhysical(
                    table, "ALTER TABLE " + Step.physicalName(table, syntax) + " " + action))
        .toList();
  }
}
