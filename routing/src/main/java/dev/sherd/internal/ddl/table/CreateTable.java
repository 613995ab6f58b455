package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.constraint.ConstraintCheck;
import dev.sherd.internal.ddl.constraint.DefaultKey;
import dev.sherd.internal.ddl.constraint.ForeignKeys;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.ddl.constraint.LayoutCheck;
import dev.sherd.internal.ddl.constraint.TableElements;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.ddl.parse.LayoutRules;
import dev.sherd.internal.ddl.parse.SequenceOptions;
import dev.sherd.internal.ddl.parse.TableOptions;
import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.DefaultNames;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** CREATE TABLE with a list of columns. */
public final class CreateTable {
  private final Tokens tokens;
  private final DdlContext context;
  private final Syntax syntax;
  private final ObjectName name;
  private final Span nameSpan;
  final TableElements elements;

  /** Sherd's clauses, and options that the backend does not know. */
  private final List<Span> removed = new ArrayList<>();

  private Layout layout = Layout.NONE;
  private @Nullable String comment;
  private @Nullable Long firstKey;
  private boolean withoutRowid;
  private int unknownOption = -1;
  private boolean nativeLayout;

  /** The backend's own PARTITION BY and all that follows it. */
  Span nativePartitions = new Span(0, 0);

  /** Reads from after the table's name. */
  public CreateTable(TokenReader in, ObjectName name, Span nameSpan, DdlContext context)
      throws SQLException {
    this.tokens = in.tokens();
    this.context = context;
    this.syntax = context.syntax();
    this.name = name;
    this.nameSpan = nameSpan;
    this.elements = new TableElements(tokens, context);
    elements.ofPhysicalTable = PhysicalNames.isPhysical(name.name());
    in.expect("(");
    do {
      elements.read(in);
    } while (in.accept(",") || (!in.sees(")") && !in.atEnd()));
    in.expect(")");
    while (!in.atEnd()) {
      option(in);
    }
  }

  private void option(TokenReader in) throws SQLException {
    int start = in.position();
    if (Layout.startsAt(in)) {
      layout = layout.read(in);
      removed.add(in.since(start));
    } else if (in.accept("COMMENT")) {
      in.accept("=");
      comment = in.string();
      removed.add(context.has(Trait.INLINE_COMMENTS) ? new Span(start, start) : in.since(start));
    } else if (in.accept("AUTO_INCREMENT")) {
      in.accept("=");
      firstKey = in.integer();
    } else if (!in.accept(",")) {
      withoutRowid |= in.sees("WITHOUT", "ROWID");
      nativeLayout |= in.sees("PARTITION") || in.sees("INHERITS") || in.sees("WITH", "SYSTEM");
      nativePartitions =
          in.sees("PARTITION", "BY") ? new Span(start, tokens.size()) : nativePartitions;
      if (!TableOptions.accept(in)) {
        unknownOption = unknownOption < 0 ? start : unknownOption;
        in.skip();
      }
    }
  }

  public SchemaChange plan() throws SQLException {
    applyRules();
    Table planned = planned();
    OtherTables.requireNoneDistributed(tokens, nameSpan.to(), null, context);
    boolean sherdFills = planned.hasStandIn() || elements.needSherd();
    if (planned.hasStandIn()) {
      requireNoStoredReader();
      elements.deriveNames(planned);
    }
    Edits first = text(sherdFills, null);
    ConstraintCheck check = new ConstraintCheck(context);
    // For a table with no stand-in the trial creates the real table, so its foreign keys must be
    // decided first.
    Map<Constraint, ForeignKey> trialKeys =
        planned.hasStandIn() ? Map.of() : check.checkAll(planned, elements, tokens);
    enforce(trialKeys, planned, first);
    List<String> trial = new ArrayList<>(List.of(first.render()));
    trial.addAll(indexes(null));
    trial.addAll(comments());
    trial.addAll(planned.hasStandIn() ? context.guard(name) : List.of());
    return new SchemaChange(trial, List.of(name), () -> effects(planned, sherdFills, trialKeys));
  }

  private SchemaChange.Effects effects(
      Table planned, boolean sherdFills, Map<Constraint, ForeignKey> trialKeys)
      throws SQLException {
    Table described = context.describe(name);
    Table table =
        elements.annotate(
            planned
                .withColumns(described.columns())
                .withKeys(
                    described.indexes(),
                    trialKeys.values().stream()
                        .map(key -> ForeignKeys.withStoredNames(key, described, context))
                        .toList()),
            sherdFills);
    if (!table.hasStandIn()) {
      boolean listed =
          sherdFills
              || (comment != null
                  || elements.columns.stream().anyMatch(column -> column.comment != null))
              || needsListing(trialKeys.values());
      List<Entry> entries = new ArrayList<>(listed ? List.of(table) : List.of());
      WaitingChildren children = new WaitingChildren(listed ? table : described, context);
      entries.addAll(children.tables.values());
      return new SchemaChange.Effects(
              ForeignKeys.supportingIndexes(table, table.foreignKeys(), context), entries)
          .with(children.steps, List.of(), entries);
    }
    elements.requireKnown(name);
    if (unknownOption >= 0) {
      throw TableOptions.unknown(tokens, unknownOption, name);
    }
    if (layout.distribution() == null && !hasHiddenKey(table)) {
      table = DefaultKey.choose(table, elements.constraints, context);
    }
    table = LayoutCheck.resolve(hasHiddenKey(table) ? withHiddenKey(table) : table, context);
    ConstraintCheck check = new ConstraintCheck(context);
    Map<Constraint, ForeignKey> keys = check.checkAll(table, elements, tokens);
    table = table.withKeys(table.indexes(), List.copyOf(keys.values()));
    Edits standIn = text(true, null);
    keys.keySet().forEach(key -> elements.remove(key, standIn));
    List<Step> steps = new ArrayList<>(List.of(Step.onOthers(standIn.render())));
    indexes(null).forEach(sql -> steps.add(Step.onOthers(sql)));
    context.guard(name).forEach(sql -> steps.add(Step.onOthers(sql)));
    Edits physical = text(true, table);
    enforce(keys, table, physical);
    steps.add(Step.onEachPhysical(table, physical.render()));
    for (String sql : indexes(table)) {
      steps.add(Step.onEachPhysical(table, sql));
    }
    steps.addAll(ForeignKeys.supportingIndexes(table, keys.values(), context));
    SchemaChange.Effects own =
        GlobalIndexes.update(
            null,
            new SchemaChange.Effects(steps, DropTable.steps(table, "", context), List.of(table)),
            check.indexRequests(),
            context);
    WaitingChildren children = new WaitingChildren(table, context);
    return own.with(
        children.steps,
        List.of(),
        Stream.<Entry>concat(own.entries().stream(), children.tables.values().stream()).toList());
  }

  /** Whether a parent is listed, or is yet to come and so may be. */
  private boolean needsListing(Collection<ForeignKey> keys) throws SQLException {
    for (ForeignKey key : keys) {
      if (context.catalog().table(key.parent()) != null
          || (!key.parent().name().isEmpty() && !ObjectNames.exists(key.parent(), context))) {
        return true;
      }
    }
    return false;
  }

  private void applyRules() throws SQLException {
    LayoutRules.Rule rule =
        context
            .rules()
            .forNewTable(
                name,
                staysOnFirstShard()
                    ? List.of()
                    : elements.columns.stream().map(column -> column.name).toList());
    layout = layout.isEmpty() && rule != null ? rule.layout() : layout;
    List<String> key = primaryKey();
    for (ColumnDefinition column : elements.columns) {
      boolean rowid =
          context.has(Trait.ROWID_ALIAS)
              && !withoutRowid
              && !column.descendingKey
              && key.size() == 1
              && key.get(0).equalsIgnoreCase(column.name)
              && tokens.text(column.type).equalsIgnoreCase("integer");
      if (rowid && column.identity == null && !elements.isFilled(column)) {
        column.identity = new SequenceOptions();
      }
      if (column.identity != null
          && firstKey != null
          && !column.identity.reverses(context.reversesByDefault())) {
        column.identity.start = Math.max(1, firstKey);
        column.identity.origin = 1L;
      }
    }
    for (LayoutRules.KeyRule keyRule :
        rule == null ? List.<LayoutRules.KeyRule>of() : rule.keys()) {
      ColumnDefinition column =
          elements.columns.stream()
              .filter(each -> each.name.equalsIgnoreCase(keyRule.column()))
              .findFirst()
              .orElseThrow(
                  () ->
                      SqlState.UNKNOWN_COLUMN.error(
                          "The rule for "
                              + name
                              + " names the column "
                              + keyRule.column()
                              + ", which the table does not have."));
      if (column.identity == null || !column.identity.hasSherdOption()) {
        column.identity = keyRule.options();
        column.always = keyRule.always();
      }
    }
  }

  private List<String> primaryKey() {
    return elements.constraints.stream()
        .filter(each -> each.kind() == ConstraintKind.PRIMARY)
        .map(Constraint::columns)
        .findFirst()
        .orElse(List.of());
  }

  /** The table's name and layout, before the backend has described its columns. */
  private Table planned() throws SQLException {
    Distribution distribution = layout.distribution();
    if (distribution == null) {
      List<String> key = primaryKey();
      distribution =
          !staysOnFirstShard() && context.hashesByDefault()
              ? Distribution.hash(key.isEmpty() ? List.of(Column.AUTO_ID) : key)
              : Distribution.SINGLE;
    }
    boolean standIn =
        distribution.kind() != Distribution.Kind.SINGLE || layout.partitioning() != null;
    if (standIn && nativeLayout) {
      throw SqlState.REFUSED.error(
          "The backend's own partitioning or inheritance cannot be used in the distributed table "
              + name
              + ". Use PARTITION BY VALUE.");
    }
    Catalog catalog = context.catalog();
    return new Table(
        catalog.version() + 1,
        name,
        standIn ? ObjectNames.nextGeneration(name, catalog) : 0,
        distribution,
        layout.partitioning(),
        List.of(),
        List.of(),
        List.of(),
        comment);
  }

  /** Whether it has something that works within one database only. */
  private boolean staysOnFirstShard() {
    return nativeLayout
        || elements.columns.stream()
            .anyMatch(
                column -> context.ddl().isLargeObject(tokens.get(column.span.from() + 1).text()));
  }

  private void requireNoStoredReader() throws SQLException {
    for (String reader : context.objectsMentioning(name.name())) {
      throw SqlState.REFUSED.error(
          reader
              + " names "
              + name
              + " and would see only its empty stand-in. Drop it first, or create the table"
              + " DISTRIBUTED BY SINGLE.");
    }
  }

  private static boolean hasHiddenKey(Table table) {
    return table.distribution().columns().equals(List.of(Column.AUTO_ID))
        || table.columns().stream().anyMatch(Column::hidden);
  }

  private String hiddenKeyType() {
    return context.has(Trait.ROWID_ALIAS) && !withoutRowid ? "integer" : "bigint";
  }

  private Table withHiddenKey(Table table) throws SQLException {
    Column key =
        new Column(Column.AUTO_ID, hiddenKeyType(), "", false, null, false, false, null, null);
    List<Column> columns = new ArrayList<>(table.columns());
    columns.add(
        key.withIdentity(TableElements.identity(name, key, new SequenceOptions(), false, context)));
    List<Index> indexes = new ArrayList<>(table.indexes());
    if (table.primaryKey().isEmpty()) {
      indexes.add(
          new Index(
              context.ddl().hiddenKeyName(name.name()),
              Index.Kind.PRIMARY,
              List.of(Column.AUTO_ID)));
    }
    return table.withColumns(columns).withKeys(indexes, table.foreignKeys());
  }

  /**
   * The statement without Sherd's clauses.
   *
   * @param physical the table, if the text is for its physical tables
   */
  Edits text(boolean sherdFills, @Nullable Table physical) {
    Edits edits = withoutQualifier(name, nameSpan.to(), tokens);
    removed.forEach(span -> edits.replace(span, ""));
    elements.translate(edits, sherdFills);
    elements.writeNames(edits, physical);
    edits.replace(
        nameSpan, physical == null ? name.quoted(syntax) : Step.physicalName(physical, syntax));
    if (physical != null && hasHiddenKey(physical)) {
      String key = context.ddl().hiddenKeyName(name.name());
      String named = key.isEmpty() ? "" : " CONSTRAINT " + Step.physicalName(key, physical.id());
      edits.append(
          elements.columns.get(elements.columns.size() - 1).span,
          ", "
              + Column.AUTO_ID
              + " "
              + hiddenKeyType()
              + " NOT NULL"
              + (primaryKey().isEmpty() ? named + " PRIMARY KEY" : ""));
    }
    return edits;
  }

  /**
   * Removes the table's name from qualified columns after the given token, since physical tables
   * have other names.
   */
  static Edits withoutQualifier(ObjectName table, int from, Tokens tokens) {
    Syntax syntax = tokens.syntax();
    Edits edits = new Edits(tokens);
    for (int i = from; i < tokens.size(); i++) {
      if (tokens.get(i).isName()
          && tokens.get(i + 1).is(".")
          && !tokens.get(i - 1).is("REFERENCES")
          && syntax.tableKey(tokens.name(i)).equals(syntax.tableKey(table.name()))) {
        edits.replace(new Span(i, i + 2), "");
      }
    }
    return edits;
  }

  private void enforce(Map<Constraint, ForeignKey> keys, Table table, Edits edits) {
    keys.forEach(
        (constraint, key) -> {
          if (key.byBackend()) {
            ForeignKeys.referToPhysicalParent(constraint, key, table, edits, context);
          } else {
            elements.remove(constraint, edits);
          }
        });
  }

  /** The CREATE INDEX for each CLUSTERED KEY. */
  private List<String> indexes(@Nullable Table physical) {
    List<String> statements = new ArrayList<>();
    for (Constraint key : elements.constraints) {
      if (key.kind() == ConstraintKind.CLUSTERED) {
        String index =
            key.nameToken() >= 0
                ? tokens.name(key.nameToken())
                : DefaultNames.derive(name.name(), List.of(), "clustered", Set.of());
        String on =
            physical == null
                ? syntax.quoteName(index) + " ON " + name.quoted(syntax)
                : IndexDdl.physicalIndex(physical, index, context)
                    + " ON "
                    + Step.physicalName(physical, syntax);
        statements.add("CREATE INDEX " + on + " " + tokens.text(key.parts()));
      }
    }
    return statements;
  }

  private List<String> comments() {
    List<String> statements = elements.commentStatements(name);
    if (comment != null) {
      statements.addAll(context.ddl().commentOn("TABLE " + name.quoted(syntax), comment));
    }
    return statements;
  }
}
