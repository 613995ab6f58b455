package dev.sherd.internal.ddl.table;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.constraint.ColumnTypes;
import dev.sherd.internal.ddl.constraint.ConstraintCheck;
import dev.sherd.internal.ddl.constraint.ForeignKeys;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.ddl.constraint.LayoutCheck;
import dev.sherd.internal.ddl.constraint.TableElements;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.ClockWords;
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
    TableElements elements = actions.elements;
    if (table.hasStandIn()) {
      elements.deriveNames(table);
    }
    Edits first = edits(null);
    Map<Constraint, ForeignKey> trialKeys =
        table.hasStandIn()
            ? Map.of()
            : new ConstraintCheck(context).checkAll(table, elements, tokens);
    Set<Span> skipped = enforce(trialKeys, table, first);
    // A table with no stand-in holds only the foreign keys that the backend enforces, so there is
    // no other to drop.
    actions.changedKeys.forEach(
        (action, key) ->
            skipped.addAll(key.byBackend() || table.hasStandIn() ? Set.of() : Set.of(action)));
    boolean only = tokens.words(new Span(2, 5)).matches("( IF EXISTS)? ONLY .*");
    List<String> trial =
        new ArrayList<>(
            statement((only ? "ONLY " : "") + table.name().quoted(syntax), first, skipped));
    trial.addAll(elements.commentStatements(table.name()));
    trial.addAll(restoreGuard());
    trial.addAll(actions.extraStatements);
    List<Sequence> owned = actions.dropsColumn ? SequenceDdl.ownedBy(table, context) : List.of();
    return new SchemaChange(
        trial,
        table.hasStandIn() ? List.of(table.name()) : List.of(),
        () -> effects(trialKeys, owned));
  }

  private SchemaChange.Effects effects(Map<Constraint, ForeignKey> trialKeys, List<Sequence> owned)
      throws SQLException {
    Table altered =
        actions.elements.annotate(describeAgain(table, actions.renamed, context), table.id() != 0);
    for (UnaryOperator<Table> change : actions.catalogChanges) {
      altered = change.apply(altered);
    }
    LayoutCheck.requireNoLargeObject(altered, context);
    requirePlacementKept(altered);
    requireKeysKept(altered);
    ConstraintCheck check = new ConstraintCheck(context);
    Map<Constraint, ForeignKey> added =
        table.hasStandIn() ? check.checkAll(altered, actions.elements, tokens) : trialKeys;
    List<ForeignKey> keys = new ArrayList<>(altered.foreignKeys());
    keys.removeIf(key -> actions.changedKeys.containsValue(key));
    keys.addAll(actions.keptKeys);
    for (ForeignKey key : added.values()) {
      keys.add(ForeignKeys.withStoredNames(key, altered, context));
    }
    altered = altered.withKeys(altered.indexes(), keys);
    requireNewKeyAlone(
        Stream.concat(
            check.indexRequests().stream().map(GlobalIndexes.Request::columns),
            added.values().stream().filter(ForeignKey::bySherd).map(ForeignKey::columns)),
        altered);
    List<Entry> others =
        new ArrayList<>(ForeignKeys.changedChildren(altered, actions.renamed, context));
    others.addAll(actions.views);
    for (Sequence sequence : owned) {
      if (!SequenceDdl.ownedBy(table, context).contains(sequence)) {
        others.add(ObjectNames.vacate(sequence, context.catalog()));
      }
    }
    List<Step> indexes = ForeignKeys.supportingIndexes(altered, added.values(), context);
    SchemaChange.Effects own =
        table.hasStandIn()
            ? GlobalIndexes.update(
                table, onEveryShard(altered, added), check.indexRequests(), context)
            : new SchemaChange.Effects(List.of(), entriesWithoutStandIn(altered));
    return own.with(
        indexes, List.of(), Stream.concat(own.entries().stream(), others.stream()).toList());
  }

  private SchemaChange.Effects onEveryShard(Table altered, Map<Constraint, ForeignKey> added)
      throws SQLException {
    actions.elements.requireKnown(table.name());
    requireEqualCopies(altered);
    List<Step> steps = new ArrayList<>();
    Edits physical = edits(table);
    Set<Span> skipped = enforce(added, altered, physical);
    actions.changedKeys.forEach(
        (action, key) -> skipped.addAll(key.byBackend() ? Set.of() : Set.of(action)));
    List<String> copying = copyingToPartitions(altered);
    if (copying == null) {
      statement(Step.physicalName(table, syntax) + dropHiddenKey(), physical, skipped)
          .forEach(sql -> steps.add(Step.onEachPhysical(table, sql)));
    } else {
      statement(table.base().quoted(syntax), physical, skipped)
          .forEach(sql -> steps.add(Step.everywhere(sql)));
      copying.forEach(sql -> steps.add(Step.everywhere(sql)));
    }
    // Only shard 0's stand-in has foreign keys, since a parent may exist only on shard 0.
    Edits standIn = edits(null);
    Set<Span> keyActions = new HashSet<>(actions.changedKeys.keySet());
    added.keySet().forEach(constraint -> leaveOut(constraint, standIn, keyActions));
    statement(table.name().quoted(syntax), standIn, keyActions)
        .forEach(sql -> steps.add(Step.onOthers(sql)));
    restoreGuard().forEach(sql -> steps.add(Step.onOthers(sql)));
    return new SchemaChange.Effects(steps, undo(altered), List.of(altered));
  }

  /** Null unless the statement only adds a column that no row needs to be checked for. */
  private @Nullable List<String> copyingToPartitions(Table altered) {
    DdlDialect.DefinitionEditor editor = context.ddl().definitionEditor();
    if (editor == null
        || table.partitioning() == null
        || actions.added.size() != 1
        || actions.spans.size() != 1) {
      return null;
    }
    Column column = requireNonNull(altered.find(actions.added.get(0).name, syntax));
    String value = column.defaultSql();
    boolean unchecked =
        actions.elements.constraints.isEmpty()
            && !column.computed()
            && (value == null ? column.nullable() : value.matches("-?[0-9.]+|'[^']*'"));
    return unchecked ? editor.copyToPartitions(table) : null;
  }

  private String dropHiddenKey() {
    if (!actions.replacesHiddenKey) {
      return "";
    }
    Index key =
        table.indexes().stream()
            .filter(index -> index.kind() == Index.Kind.PRIMARY)
            .findFirst()
            .orElseThrow();
    return " " + context.ddl().dropPrimaryKey(Step.physicalName(key.name(), table.id())) + ",";
  }

  /**
   * Restores the stand-in's guard where dropping a column removes it, as a check that names no
   * column.
   */
  private List<String> restoreGuard() {
    return actions.dropsColumn && table.hasStandIn() && context.has(Trait.DROP_COLUMN_DROPS_CHECKS)
        ? context.guard(table.name())
        : List.of();
  }

  /**
   * An unlisted table enters the catalog only if it gains a generated column or a foreign key that
   * Sherd must know of.
   */
  private List<Entry> entriesWithoutStandIn(Table altered) {
    if (table.id() != 0) {
      return List.of(altered);
    }
    Catalog catalog = context.catalog();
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
  public static Table describeAgain(Table table, Map<String, String> renamed, DdlContext context)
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
        .withKeys(indexes, ForeignKeys.afterColumnChanges(table, described, rename))
        .withGlobalIndexes(
            table.globalIndexes().stream().map(index -> index.renamed(rename)).toList())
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
        throw AlterActions.placementColumnRefusal(table, name, "become a generated column");
      }
      boolean reordered =
          table.distribution().kind() == Distribution.Kind.RANGE
              && !before.collation().equals(after.collation());
      if (!ColumnTypes.keepsValues(before, after, context.dialect()) || reordered) {
        throw AlterActions.placementColumnRefusal(table, name, "take another type or collation");
      }
    }
  }

  private void requireKeysKept(Table altered) throws SQLException {
    for (GlobalIndex index : table.globalIndexes()) {
      for (String name : index.formula() == null ? List.<String>of() : index.local().columns()) {
        if (table.column(name).computed()
            && (actions.recomputed.contains(name) || actions.formerDefinitions.containsKey(name))) {
          throw SqlState.REFUSED.error(
              "The global index "
                  + index
                  + " depends on how "
                  + name
                  + " is computed. Drop it first, and add it again afterwards.");
        }
      }
    }
    for (String name : context.catalog().writeDependencies().foreignKeyColumns(table)) {
      Column after = altered.find(actions.renamed.getOrDefault(name, name), syntax);
      if (after != null
          && (actions.recomputed.contains(name)
              || !ColumnTypes.keepsValues(table.column(name), after, context.dialect()))) {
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
   * Where DDL is not transactional, a new key must be the statement's only action. If existing rows
   * violate it, Sherd can drop the key again but cannot undo the other actions.
   */
  private void requireNewKeyAlone(Stream<List<String>> newKeys, Table altered) throws SQLException {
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
    if (context.ddl().undoActions() != null
        && (actions.spans.size() > 1 || !actions.added.isEmpty())
        && newKeys.anyMatch(
            columns -> columns.stream().map(syntax::columnKey).noneMatch(allNull::contains))) {
      throw SqlState.REFUSED.error(
          "If the rows of "
              + table.name()
              + " broke the new key, the rest of this ALTER TABLE could not be taken back. Add the key in a statement of its own.");
    }
  }

  private void requireEqualCopies(Table altered) throws SQLException {
    for (ColumnDefinition definition : actions.added) {
      Column column = requireNonNull(altered.find(definition.name, syntax));
      String value = column.defaultSql();
      Span written = definition.defaultSpan;
      boolean clockWord =
          written != null
              && ClockWords.suit(column.type(), syntax)
              && ClockWords.ANY.matcher(tokens.text(written)).find();
      if (table.broadcast()
          && value != null
          && (clockWord || !Planner.isConstant(value, context.namespace()))) {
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

  /**
   * Keeps only the foreign keys that the backend enforces in the text. Returns the actions that
   * become empty.
   */
  private Set<Span> enforce(Map<Constraint, ForeignKey> keys, Table child, Edits edits) {
    Set<Span> skipped = new HashSet<>();
    keys.forEach(
        (constraint, key) -> {
          if (key.byBackend()) {
            ForeignKeys.referToPhysicalParent(constraint, key, child, edits, context);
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

  /**
   * The steps that undo this statement if it fails on a shard's rows, where DDL is not
   * transactional.
   */
  private List<Step> undo(Table altered) throws SQLException {
    DdlDialect.UndoActions reverse = context.ddl().undoActions();
    if (reverse == null) {
      return List.of();
    }
    List<String> undo = new ArrayList<>();
    for (Constraint constraint : actions.elements.constraints) {
      String name = actions.elements.name(constraint);
      if (context.ddl().hasSchemaWideName(constraint.kind()) && !name.isEmpty()) {
        String physical = Step.physicalName(name, table.id());
        undo.add(
            constraint.kind() == ConstraintKind.FOREIGN
                ? context.ddl().dropForeignKey(physical)
                : "DROP CONSTRAINT " + physical);
      }
    }
    altered.indexes().stream()
        .filter(index -> table.indexes().stream().noneMatch(old -> old.name().equals(index.name())))
        .forEach(index -> undo.add(reverse.dropIndex(syntax.quoteName(index.name()))));
    if (actions.replacesHiddenKey) {
      undo.add("ADD PRIMARY KEY (" + Column.AUTO_ID + ")");
    }
    actions.added.forEach(column -> undo.add("DROP COLUMN " + syntax.quoteName(column.name)));
    actions.formerDefinitions.forEach(
        (name, definition) -> undo.add(reverse.restoreColumn(syntax.quoteName(name), definition)));
    if (actions.irreversible) {
      if ((actions.converts || !undo.isEmpty()) && rowsCouldFail(altered)) {
        throw SqlState.REFUSED.error(
            "If a shard's rows made this ALTER TABLE fail, what it changed on other shards could not be put back. "
                + (actions.converts
                    ? "MODIFY the columns one by one."
                    : "Drop or rename in a statement of its own."));
      }
      return List.of();
    }
    return undo.stream()
        .map(
            action ->
                Step.onEachPhysical(
                    table, "ALTER TABLE " + Step.physicalName(table, syntax) + " " + action))
        .toList();
  }

  /** Whether the statement, which the empty stand-in has accepted, could fail on some rows. */
  private boolean rowsCouldFail(Table altered) throws SQLException {
    boolean newCheck =
        actions.elements.constraints.stream().anyMatch(each -> each.kind() != ConstraintKind.INDEX);
    boolean newValues =
        actions.added.stream()
            .map(column -> requireNonNull(altered.find(column.name, syntax)))
            .anyMatch(
                column ->
                    column.computed()
                        || (column.defaultSql() == null
                            ? !column.nullable()
                            : column.defaultSql().contains("(")));
    return newCheck
        || newValues
        || !actions.formerDefinitions.isEmpty()
        || (actions.converts && comparesAnew(altered));
  }

  /** Whether a new collation could make rows break a key, a check or a computed column. */
  private boolean comparesAnew(Table altered) throws SQLException {
    Set<String> changed =
        altered.columns().stream()
            .filter(column -> !column.equals(table.find(column.name(), syntax)))
            .map(Column::name)
            .collect(Collectors.toSet());
    Tokens definition = context.createStatement(table.name());
    return !changed.isEmpty()
        && (definition.words(definition.all()).matches(".* (CHECK|AS) \\(.*")
            || altered.indexes().stream()
                .anyMatch(
                    key ->
                        key.unique()
                            && (!key.exact()
                                || key.columns().stream().anyMatch(changed::contains))));
  }
}
