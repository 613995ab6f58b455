package dev.sherd.internal.ddl.move;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.constraint.ConstraintCheck;
import dev.sherd.internal.ddl.constraint.GlobalIndexes;
import dev.sherd.internal.ddl.constraint.LayoutCheck;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.ddl.parse.LayoutRules;
import dev.sherd.internal.ddl.parse.SequenceOptions;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.ddl.table.IdentityColumns;
import dev.sherd.internal.ddl.table.IndexDdl;
import dev.sherd.internal.ddl.table.ObjectNames;
import dev.sherd.internal.ddl.table.TableDefinition;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An ALTER TABLE that gives a table another layout. {@link #begin} creates empty tables for the new
 * layout beside those in use, and {@link LayoutChangeSteps} plans the later phases.
 */
public final class LayoutChange {
  /**
   * How many generations the new layout lies ahead. The phases of the move use those in between.
   */
  static final int GENERATIONS = 3;

  private static final int MOST_KEY_COLUMNS = 8;
  private static final Pattern SEQUENCE_CALL =
      Pattern.compile("(?is).*\\b(nextval\\s*\\(|next\\s+value\\s+for).*");
  private static final Set<ValueType.Category> COMPACT_TYPES =
      Set.of(ValueType.Category.INTEGER, ValueType.Category.DATE, ValueType.Category.TIMESTAMP);

  private final ObjectName name;
  private final List<LayoutRules.KeyRule> keyRules = new ArrayList<>();
  private Layout layout = Layout.NONE;
  private boolean removesPartitioning;

  private LayoutChange(ObjectName name, TokenReader in) throws SQLException {
    this.name = name;
    do {
      if (in.accept("REMOVE", "PARTITIONING")) {
        removesPartitioning = true;
      } else if (Layout.startsAt(in)) {
        layout = layout.read(in);
      } else if (in.sees("ALTER")) {
        keyRules.add(LayoutRules.keyRule(in));
      } else {
        throw in.unexpected("DISTRIBUTED BY, PARTITION BY VALUE or ALTER COLUMN");
      }
      in.accept(",");
    } while (!in.atEnd());
  }

  /** Null for another statement, and for one that asks for the layout that the table has. */
  public static @Nullable LayoutChange read(Tokens tokens, Namespace namespace)
      throws SQLException {
    TokenReader in = new TokenReader(tokens);
    in.expect("ALTER", "TABLE");
    in.accept("IF", "EXISTS");
    in.accept("ONLY");
    List<String> written = in.qualifiedName();
    Table table =
        (Layout.startsAt(in) && !in.sees("LIFECYCLE")) || in.sees("REMOVE", "PARTITIONING")
            ? namespace.table(written)
            : null;
    if (table == null) {
      return null;
    }
    LayoutChange request = new LayoutChange(table.name(), in);
    return request.isMetBy(table) && request.keyRules.isEmpty() ? null : request;
  }

  /** A cheap test of whether {@link #read} could accept the statement. */
  public static boolean mayBe(Tokens tokens) {
    return tokens.get(0).is("ALTER")
        && tokens.get(1).is("TABLE")
        && IntStream.range(3, Math.min(10, tokens.size()))
            .anyMatch(i -> tokens.get(i).word().matches("DISTRIBUTED?|PARTITION|PARTITIONING"));
  }

  public boolean isMetBy(Table table) {
    return table.name().equals(name)
        && layout.agreesWith(table)
        && !(removesPartitioning && table.partitioning() != null);
  }

  public Table source(DdlContext context) throws SQLException {
    return context.table(name);
  }

  /** Plans the first phase, or refuses a table that cannot be moved whole. */
  public SchemaChange begin(String job, DdlContext context) throws SQLException {
    Moves.requireIdle(context.catalog());
    Table source = MovedForeignKeys.withNativeKeys(source(context), context);
    TableDefinition definition = new TableDefinition(name, context);
    TableFacts facts = context.facts(source.base());
    if (!facts.rowSecurity().isEmpty()) {
      context.requireAllRows(source);
    }
    requireMovable(source, definition, facts, context);
    Table target =
        LayoutCheck.resolve(
            withKeys(withNewLayout(source, context), definition, facts, context), context);
    requireRuleKept(target, context);
    requireNoExpiredRows(source, target, context);
    ConstraintCheck check = new ConstraintCheck(context);
    source.globalIndexes().stream()
        .filter(index -> index.declared() && !target.placementColumns().isEmpty())
        .forEach(
            index ->
                check
                    .indexRequests()
                    .add(
                        new GlobalIndexes.Request(
                            index.local().name(), index.columns(), index.distribution())));
    definition.checkUniqueKeys(target, check);
    MovedForeignKeys.assignEnforcers(source, target, context);
    SchemaChange.Effects indexes =
        GlobalIndexes.update(
            null,
            new SchemaChange.Effects(List.of(), List.of(target)),
            check.indexRequests(),
            context);
    Table indexed = (Table) indexes.entries().get(0);
    List<String> key = trackingKey(source, indexed, definition, context);
    Move move =
        Moves.newMove(
            job,
            new Move.NewLayout(
                Moves.withWatch(indexed, key),
                source.hasStandIn() ? List.of() : definition.statements()),
            context);
    List<Step> steps = createTables(source, indexed, definition, context);
    steps.addAll(indexes.steps());
    for (ObjectName table :
        Stream.concat(
                Stream.of(indexed),
                indexed.globalIndexes().stream().map(index -> index.entries(indexed)))
            .map(Table::base)
            .toList()) {
      TableFacts.on(table.quoted(context.syntax()), facts.grants())
          .forEach(sql -> steps.addAll(List.of(Step.onFirst(sql), Step.wherePossible(sql))));
    }
    TableFacts.on(indexed.base().quoted(context.syntax()), facts.rowSecurity())
        .forEach(sql -> steps.add(Step.everywhere(sql)));
    if (!source.hasStandIn()) {
      TableFacts.on(name.quoted(context.syntax()), facts.securityFlags())
          .forEach(sql -> steps.add(Step.onOthers(sql)));
      TableFacts.on(name.quoted(context.syntax()), facts.grants())
          .forEach(sql -> steps.add(Step.wherePossible(sql)));
    }
    steps.addAll(Moves.createLog(move, source, key, context));
    return Moves.begin(move, steps, new LayoutChangeSteps(move, context).dropSteps(), context);
  }

  /** All that would make {@link #begin} refuse, as far as it can be told without a trial. */
  public List<String> obstacles(DdlContext context) throws SQLException {
    Table source = MovedForeignKeys.withNativeKeys(source(context), context);
    TableDefinition definition = new TableDefinition(name, context);
    Table target = withNewLayout(source, context);
    List<String> found = new ArrayList<>();
    for (String attachment :
        attachments(source, definition, context.facts(source.base()), context)) {
      found.add(Character.toUpperCase(attachment.charAt(0)) + attachment.substring(1) + ".");
    }
    List<AttachedCode.Check> checks =
        new ArrayList<>(
            source.hasStandIn() ? List.of() : new AttachedCode(name, context).checks(target));
    checks.add(() -> LayoutCheck.resolve(target, context));
    checks.add(() -> definition.checkUniqueKeys(target, new ConstraintCheck(context)));
    checks.add(() -> MovedForeignKeys.assignEnforcers(source, target, context));
    checks.add(() -> trackingKey(source, target, definition, context));
    for (AttachedCode.Check check : checks) {
      try {
        check.run();
      } catch (SQLException refusal) {
        found.add(String.valueOf(refusal.getMessage()));
      }
    }
    return found.stream().distinct().toList();
  }

  private void requireMovable(
      Table source, TableDefinition definition, TableFacts facts, DdlContext context)
      throws SQLException {
    List<String> obstacles = attachments(source, definition, facts, context);
    if (!obstacles.isEmpty()) {
      throw SqlState.REFUSED.error(
          name
              + " cannot be given this layout, because "
              + obstacles.get(0)
              + ". That cannot follow its rows, so take it away first"
              + (obstacles.get(0).startsWith("the trigger ")
                  ? ", or distribute the trigger's own table."
                  : "."));
    }
    if (!source.hasStandIn()) {
      var unused = new AttachedCode(name, context).entries(source.withName(name, 1));
    }
  }

  /** What cannot follow the table's rows. Each ends a sentence. */
  private List<String> attachments(
      Table source, TableDefinition definition, TableFacts facts, DdlContext context)
      throws SQLException {
    List<String> obstacles = new ArrayList<>(source.hasStandIn() ? List.of() : facts.attachments());
    AttachedCode code = source.hasStandIn() ? null : new AttachedCode(name, context);
    Optional.ofNullable(code == null ? null : code.obstacle()).ifPresent(obstacles::add);
    for (ForeignKey key : source.foreignKeys()) {
      if (key.byBackend()
          && (key.rules().onDelete().writes() || key.rules().onUpdate().writes())
          && !key.parent().equals(name)
          && context.catalog().table(key.parent()) == null
          && ConstraintCheck.hasCascades(key.parent(), context)) {
        obstacles.add(
            "the cascades of its parent "
                + key.parent()
                + " would reach it unseen, unless that is distributed first");
      }
    }
    for (Table other : source.hasStandIn() ? context.catalog().tables() : List.<Table>of()) {
      if (other.security() != null
          && StoredCode.mayRead(other.security().policies(), name.name())) {
        obstacles.add("a policy of " + other.name() + " reads it");
      }
    }
    if (definition.isVersioned()) {
      obstacles.add("it has system versioning");
    }
    if (definition.needsBackend()) {
      obstacles.add("it has a foreign key with MATCH FULL");
    }
    for (String column : context.ddl().reservedColumns()) {
      if (source.find(column, context.syntax()) != null) {
        obstacles.add("it has a column named " + column);
      }
    }
    return obstacles;
  }

  private Table withNewLayout(Table source, DdlContext context) {
    Partitioning old = source.partitioning();
    Partitioning given = layout.partitioning();
    boolean keeps =
        old != null
            && (given == null || (given.keep() == 0 && new Layout(null, given).agreesWith(source)));
    int generation =
        source.hasStandIn()
            ? source.generation()
            : ObjectNames.nextGeneration(name, context.catalog()) - 1;
    return source
        .withId(context.catalog().version() + 1)
        .withName(name, generation + GENERATIONS)
        .withGlobalIndexes(List.of())
        .withLayout(
            Objects.requireNonNullElse(layout.distribution(), source.distribution()),
            removesPartitioning ? given : keeps ? old : given);
  }

  /**
   * Sherd takes over the columns that the backend counts up, since only shard 0 has their counters.
   */
  private Table withKeys(
      Table table, TableDefinition definition, TableFacts facts, DdlContext context)
      throws SQLException {
    LayoutRules.Rule fromFile = context.rules().forTable(name);
    for (LayoutRules.KeyRule rule : keyRules) {
      if (table.find(rule.column(), context.syntax()) == null) {
        throw SqlState.UNKNOWN_COLUMN.error(
            "The table " + name + " has no column " + rule.column() + ".");
      }
    }
    boolean adopted = !source(context).hasStandIn();
    for (ColumnDefinition declared : definition.columns()) {
      Column column = requireNonNull(table.find(declared.name, context.syntax()));
      TableFacts.NativeKeys counter =
          adopted && !column.generated() ? facts.keys().get(column.name()) : null;
      LayoutRules.KeyRule rule =
          Stream.concat(
                  keyRules.stream(),
                  fromFile == null || column.identity() != null
                      ? Stream.empty()
                      : fromFile.keys().stream())
              .filter(each -> each.column().equalsIgnoreCase(column.name()))
              .findFirst()
              .orElse(null);
      if (rule != null || counter != null) {
        table =
            table.withColumn(
                IdentityColumns.withIdentity(
                    column,
                    IdentityColumns.create(
                        table,
                        column,
                        rule == null ? new SequenceOptions() : rule.options(),
                        rule == null ? declared.always : rule.always(),
                        counter,
                        context)));
      } else if (!column.generated()
          && column.defaultSql() != null
          && (SEQUENCE_CALL.matcher(column.defaultSql()).matches()
              || context.callsRoutine(column.defaultSql()))) {
        table = table.withColumn(column.withFilledDefault(column.defaultSql()));
      }
    }
    return table;
  }

  private void requireRuleKept(Table target, DdlContext context) throws SQLException {
    LayoutRules.Rule rule = context.rules().forTable(name);
    if (rule != null && !rule.layout().agreesWith(target)) {
      throw SqlState.REFUSED.error(
          "The rules file gives "
              + name
              + " another layout, so the cluster would not open with it again. Take the rule out first.");
    }
  }

  private void requireNoExpiredRows(Table source, Table target, DdlContext context)
      throws SQLException {
    PartitionId edge =
        source.partitioning() == null || partitionsAlike(source, target)
            ? null
            : context.edge(source);
    if (edge != null
        && context.partitions(source, true).stream()
            .anyMatch(id -> Lifecycle.isExpired(id, edge))) {
      throw SqlState.REFUSED.error(
          name
              + " has expired partitions, whose rows would come back under other partitions. Drop them with ALTER TABLE "
              + name
              + " PURGE, or revive them with a larger LIFECYCLE.");
    }
  }

  static boolean partitionsAlike(Table source, Table target) {
    return String.valueOf(source.partitioning()).equals(String.valueOf(target.partitioning()));
  }

  /**
   * The columns that the move logs for each written row. They locate it under both layouts. Without
   * a primary key, one logged value stands for all rows that share it.
   */
  private List<String> trackingKey(
      Table source, Table target, TableDefinition definition, DdlContext context)
      throws SQLException {
    Set<String> key = new LinkedHashSet<>(source.identifyingKey());
    key.addAll(target.placementColumns());
    key.addAll(source.placementColumns());
    for (ColumnDefinition declared :
        source.identifyingKey().isEmpty() ? definition.columns() : List.<ColumnDefinition>of()) {
      Column column = requireNonNull(source.find(declared.name, context.syntax()));
      ValueType.Category category = context.dialect().valueType(column).category();
      if (!column.computed()
          && !declared.updatesItself
          && key.size() < MOST_KEY_COLUMNS
          && (COMPACT_TYPES.contains(category)
              || (key.isEmpty() && category != ValueType.Category.UNHASHABLE))) {
        key.add(column.name());
      }
    }
    if (key.isEmpty()
        || definition.columns().stream()
            .anyMatch(
                column ->
                    key.contains(column.name)
                        && (column.updatesItself || source.column(column.name).computed()))) {
      throw SqlState.REFUSED.error(
          name
              + " has no key by which Sherd could follow its rows while they move. Give it a primary key of plain columns.");
    }
    return List.copyOf(key);
  }

  private List<Step> createTables(
      Table source, Table target, TableDefinition definition, DdlContext context)
      throws SQLException {
    String physical = Step.physicalName(target, context.syntax());
    List<Step> steps =
        new ArrayList<>(
            List.of(Step.onEachPhysical(target, definition.create(physical, target, true))));
    definition
        .indexes(physical, index -> IndexDdl.physicalIndex(target, index, context))
        .forEach(sql -> steps.add(Step.onEachPhysical(target, sql)));
    if (!source.hasStandIn()) {
      definition.standIn(target).forEach(sql -> steps.add(Step.onOthers(sql)));
      steps.add(
          Step.onOthers(
              Moves.createEmptyCopy(
                  LayoutChangeSteps.firstPhysical(target).base(),
                  List.of(),
                  target,
                  target.columns().stream().map(Column::name).toList(),
                  context)));
    }
    return steps;
  }
}
