package dev.sherd.internal.ddl.constraint;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.IndexFormula;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether the backend, Sherd or nobody enforces each constraint of a statement, and refuses
 * those that must be enforced and cannot be.
 */
public final class ConstraintCheck {
  private static final Pattern NEVER_GLOBAL =
      Pattern.compile(
          "^( CONSTRAINT \\w*)? EXCLUDE| NULLS NOT DISTINCT|(?<! NOT) DEFERRABLE|WITHOUT OVERLAPS");

  private static final Pattern NOT_PLAINLY_UNIQUE =
      Pattern.compile(" WHERE| NULLS NOT DISTINCT|(?<! NOT) DEFERRABLE");

  private final DdlContext context;
  private final List<GlobalIndexes.Request> indexRequests = new ArrayList<>();

  public ConstraintCheck(DdlContext context) {
    this.context = context;
  }

  /** The unique keys that need a global index. */
  public List<GlobalIndexes.Request> indexRequests() {
    return indexRequests;
  }

  /**
   * Checks one unique key. If it includes all placement columns, equal values share a physical
   * table and the backend enforces it. Otherwise it needs a global index.
   *
   * @param parts the list of its parts; empty for a column's own
   * @param whole its declaration
   */
  public void checkUnique(
      Table table, String what, List<String> columns, Span parts, Span whole, Tokens tokens)
      throws SQLException {
    Syntax syntax = context.syntax();
    Set<String> covered = columns.stream().map(syntax::columnKey).collect(Collectors.toSet());
    List<String> missing =
        table.placementColumns().stream()
            .filter(column -> !covered.contains(syntax.columnKey(column)))
            .toList();
    if (missing.isEmpty()) {
      return;
    }
    String problem =
        what
            + " ("
            + String.join(", ", columns)
            + ") of "
            + table.name()
            + " lacks "
            + String.join(" and ", missing)
            + ", so equal values can lie on different shards or partitions";
    IndexFormula formula = null;
    String obstacle =
        NEVER_GLOBAL.matcher(tokens.words(whole)).find()
            ? "a global index is checked at once, and for equal values that are not NULL."
            : null;
    boolean plain =
        isPlain(columns, parts, whole, tokens)
            && columns.stream()
                .map(name -> table.find(name, syntax))
                .noneMatch(column -> column != null && column.computed());
    try {
      formula =
          plain || obstacle != null
              ? null
              : new FormulaReader(table, context).read(columns, parts, whole, tokens);
    } catch (SQLException e) {
      if (!SqlState.SYNTAX.matches(e)) {
        throw e;
      }
      obstacle = e.getMessage();
    }
    obstacle =
        obstacle != null
            ? obstacle
            : indexObstacle(table, formula == null ? columns : formula.sources(), !table.single());
    if (obstacle != null || !context.strict()) {
      refuseOrWarn(
          problem,
          obstacle,
          "Add "
              + String.join(" and ", missing)
              + " to it, distribute the table by one of its columns or as SINGLE");
      return;
    }
    context.warn(
        problem + ". It gets a global index, so writing a row will usually write a second shard.");
    indexRequests.add(new GlobalIndexes.Request(null, columns, null, formula));
  }

  public static boolean isPlain(List<String> columns, Span parts, Span whole, Tokens tokens)
      throws SQLException {
    return !columns.isEmpty()
        && (parts.isEmpty() || Constraint.listsOnly(columns, parts, tokens))
        && !NOT_PLAINLY_UNIQUE.matcher(tokens.words(whole)).find();
  }

  /**
   * Why Sherd would miss changes to these columns, as the end of a sentence; null if it sees them
   * all.
   *
   * @param spansShards whether enforcing needs atomic commits on several shards
   */
  private @Nullable String obstacle(Table table, List<String> columns, boolean spansShards)
      throws SQLException {
    if (spansShards && context.atomicCommitObstacle() != null) {
      return context.atomicCommitObstacle();
    }
    if (table.columns().isEmpty()) {
      return null;
    }
    String definition = String.join(" ", context.definition(table.name()));
    Tokens tokens = context.namespace().lex(definition);
    if (tokens.words(tokens.all()).contains(" ON CONFLICT")) {
      return "the table's own ON CONFLICT clause would change rows unseen.";
    }
    for (String name : columns) {
      Column column = table.find(name, context.syntax());
      if (column != null
          && !column.hidden()
          && (column.computed() || updatesItself(table, column))) {
        return "the backend computes " + name + " unseen.";
      }
    }
    return null;
  }

  private boolean updatesItself(Table table, Column column) throws SQLException {
    return context.has(Dialect.Trait.ON_UPDATE_COLUMNS)
        && ColumnDefinition.allIn(context.createStatement(table.name()), context.dialect()).stream()
            .anyMatch(each -> each.name.equals(column.name()) && each.updatesItself);
  }

  /** As {@link #obstacle} for a global index, whose entries also depend on the primary key. */
  public @Nullable String indexObstacle(Table table, List<String> columns, boolean spansShards)
      throws SQLException {
    return obstacle(
        table, Stream.concat(columns.stream(), table.primaryKey().stream()).toList(), spansShards);
  }

  private ForeignKey foreignKey(Table child, Constraint constraint, String name, Tokens tokens)
      throws SQLException {
    Namespace namespace = context.namespace();
    ObjectName parentName = namespace.forCreation(constraint.parent());
    boolean self =
        parentName != null
            && parentName.key(namespace.syntax()).equals(child.name().key(namespace.syntax()));
    Table parent = self ? child : namespace.table(constraint.parent());
    ForeignKey.Rules rules = constraint.rules(tokens);
    List<String> parentColumns =
        parent == null
            ? constraint.parentColumns()
            : constraint.parentColumns().isEmpty()
                ? parent.primaryKey()
                : parent.storedNames(constraint.parentColumns(), context.syntax());
    ObjectName stored =
        parent != null
            ? parent.name()
            : Objects.requireNonNullElse(parentName, new ObjectName("", ""));
    ForeignKey key =
        new ForeignKey(
            name,
            child.storedNames(constraint.columns(), context.syntax()),
            stored,
            parentColumns,
            ForeignKey.Enforcer.BACKEND,
            rules);
    return constraint.isEnforced(tokens)
        ? withEnforcer(child, key, parent, constraint.needsBackend(tokens))
        : key.by(ForeignKey.Enforcer.NOBODY);
  }

  /**
   * The key, marked with who enforces it: the backend if parent and child always share a shard, and
   * otherwise Sherd.
   */
  public ForeignKey withEnforcer(
      Table child, ForeignKey key, @Nullable Table parent, boolean needsBackend)
      throws SQLException {
    if (parent == null ? !child.hasStandIn() : isLocal(child, key, parent)) {
      return key.by(ForeignKey.Enforcer.BACKEND);
    }
    String obstacle = obstacle(child, key, parent, needsBackend);
    if (obstacle == null && context.strict()) {
      return key.by(ForeignKey.Enforcer.SHERD);
    }
    refuseOrWarn(
        "The foreign key ("
            + String.join(", ", key.columns())
            + ") of "
            + child.name()
            + " refers to "
            + key.parent()
            + ", whose rows can lie on other shards or partitions",
        obstacle,
        "Create that table first and make it BROADCAST, hash both tables by the columns of this key and partition neither");
    return key.by(ForeignKey.Enforcer.NOBODY);
  }

  /** A key whose parent has only now come, and which the backend therefore cannot enforce. */
  public ForeignKey withLateParent(Table child, ForeignKey old, Table parent) throws SQLException {
    List<String> columns =
        old.parentColumns().isEmpty()
            ? parent.primaryKey()
            : parent.storedNames(old.parentColumns(), context.syntax());
    ForeignKey key = old.to(parent.name(), columns);
    String obstacle = obstacle(child, key, parent, false);
    if (obstacle == null && context.strict()) {
      return key.by(ForeignKey.Enforcer.SHERD);
    }
    refuseOrWarn(
        "A foreign key of " + child.name() + " refers to " + parent.name(),
        obstacle,
        "Drop that key first");
    return key.by(ForeignKey.Enforcer.NOBODY);
  }

  /** Why Sherd cannot enforce a foreign key; null if it can. A parent may be yet to come. */
  private @Nullable String obstacle(
      Table child, ForeignKey foreign, @Nullable Table parent, boolean needsBackend)
      throws SQLException {
    if (needsBackend || foreign.rules().has(ForeignKey.Action.SET_DEFAULT)) {
      return "Sherd does not enforce SET DEFAULT, MATCH FULL, PERIOD, or SET NULL of some columns.";
    }
    if (parent == null) {
      return foreign.parent().name().isEmpty()
          ? "it lies in another database."
          : obstacle(child, foreign.columns(), true);
    }
    List<String> parentColumns = foreign.parentColumns();
    Partitioning partitioning = parent.partitioning();
    if (partitioning != null && partitioning.keep() > 0) {
      return "its LIFECYCLE would take rows away from under the key.";
    }
    if (parentColumns.size() != foreign.columns().size()
        || parent.indexes().stream()
            .noneMatch(
                key ->
                    key.unique()
                        && key.exact()
                        && Set.copyOf(key.columns()).equals(Set.copyOf(parentColumns)))) {
      return "it has no unique key on just those columns.";
    }

    if (parent.id() == 0 && hasCascades(parent.name(), context)) {
      return "its own cascades would change its rows unseen.";
    }
    for (Table table : List.of(child, parent)) {
      String writer = table.hasStandIn() ? null : context.objectWriting(table.name().name());
      if (writer != null) {
        return "t"
            + writer.substring(1)
            + " could write "
            + table.name()
            + " unseen. A view can be created again afterwards.";
      }
    }
    String own = obstacle(child, foreign.columns(), true);
    return own != null ? own : obstacle(parent, parentColumns, true);
  }

  public static boolean hasCascades(ObjectName table, DdlContext context) throws SQLException {
    return String.join(" ", context.definition(table))
        .matches("(?is).*\\bON (DELETE|UPDATE) (CASCADE|SET).*");
  }

  private boolean isLocal(Table child, ForeignKey key, Table parent) {
    boolean setsValues =
        key.rules().has(ForeignKey.Action.SET_NULL)
            || key.rules().has(ForeignKey.Action.SET_DEFAULT);
    Syntax syntax = context.syntax();
    List<String> own = key.columns().stream().map(syntax::columnKey).toList();
    // The backend's own action would change a row's distribution key without moving the row.
    boolean moves =
        (setsValues || key.rules().onUpdate().writes())
            && child.distribution().columns().stream()
                .map(syntax::columnKey)
                .anyMatch(own::contains);
    // Under its own cascade a parent could not move, which a layout that nobody asked for must
    // allow.
    boolean unasked = child.distribution().followsParent() || parent.distribution().followsParent();
    // Nor could it move ahead of its children under a deferred key, since a move deletes it first.
    boolean actsOnMove =
        parent.keyed()
            && key.rules().timing() != ForeignKey.Timing.IMMEDIATE
            && key.rules().onDelete() != ForeignKey.Action.NO_ACTION;
    if (child.partitioning() != null
        || parent.partitioning() != null
        || (unasked && actsOnMove)
        || (moves && (unasked || !parent.keyed()))) {
      return false;
    }
    if (parent.broadcast() || !child.keyed() || !parent.keyed()) {
      return parent.broadcast() || (child.single() && parent.single());
    }
    List<String> parentColumns = key.parentColumns().stream().map(syntax::columnKey).toList();
    List<String> childKey = child.distribution().columns();
    List<String> parentKey = parent.distribution().columns();
    Dialect dialect = context.dialect();
    return !setsValues
        && child.distribution().placesLike(parent.distribution())
        && childKey.size() == parentKey.size()
        && IntStream.range(0, childKey.size())
            .allMatch(
                i -> {
                  int position = own.indexOf(syntax.columnKey(childKey.get(i)));
                  return position >= 0
                      && position == parentColumns.indexOf(syntax.columnKey(parentKey.get(i)))
                      && dialect
                          .valueType(child.column(childKey.get(i)))
                          .family()
                          .equals(dialect.valueType(parent.column(parentKey.get(i))).family());
                });
  }

  /** Checks all that a statement declares, and returns its foreign keys in their order. */
  public Map<Constraint, ForeignKey> checkAll(Table table, TableElements elements, Tokens tokens)
      throws SQLException {
    Map<Constraint, ForeignKey> keys = new LinkedHashMap<>();
    checkUniqueKeys(table, elements, tokens);
    for (Constraint constraint : elements.constraints) {
      if (constraint.kind() == ConstraintKind.FOREIGN) {
        ForeignKey key = foreignKey(table, constraint, elements.name(constraint), tokens);
        keys.put(
            constraint,
            key.name().isEmpty() && !key.byBackend()
                ? named(key, constraint, table, keys.values())
                : key);
      }
    }
    return keys;
  }

  /** The backend will not see this key, and so cannot name it. */
  private ForeignKey named(
      ForeignKey key, Constraint constraint, Table table, Collection<ForeignKey> others) {
    Set<String> taken =
        Stream.concat(table.foreignKeys().stream(), others.stream())
            .map(ForeignKey::name)
            .collect(Collectors.toSet());
    String name =
        context
            .ddl()
            .defaultName(
                table.name().name(),
                ConstraintKind.FOREIGN,
                constraint.isInline(),
                key.columns(),
                taken);
    return name == null
        ? key
        : new ForeignKey(
            name, key.columns(), key.parent(), key.parentColumns(), key.enforcer(), key.rules());
  }

  public void checkUniqueKeys(Table table, TableElements elements, Tokens tokens)
      throws SQLException {
    for (Constraint constraint : elements.constraints) {
      if (constraint.isUnique()) {
        boolean exclusion = constraint.kind() == ConstraintKind.EXCLUDE;
        checkUnique(
            table,
            constraint.kind() == ConstraintKind.PRIMARY
                ? "The primary key"
                : exclusion ? "The exclusion constraint" : "The unique key",
            exclusion ? List.of() : constraint.columns(),
            constraint.parts(),
            constraint.isInline() ? elements.columnSpan(constraint) : constraint.span(),
            tokens);
      }
    }
    for (ColumnDefinition column : elements.columns) {
      boolean places = table.placementColumns().stream().anyMatch(column.name::equalsIgnoreCase);
      if (column.updatesItself
          && (places
              || WriteDependencies.trackedColumns(table).stream()
                  .anyMatch(column.name::equalsIgnoreCase)
              || table.broadcast())) {
        throw SqlState.REFUSED.error(
            "ON UPDATE would let each shard change "
                + column.name
                + " of "
                + table.name()
                + " by itself, which a key, a partition column or a broadcast copy must not. Assign"
                + " it in the UPDATE.");
      }
    }
  }

  private void refuseOrWarn(String problem, @Nullable String obstacle, String cures)
      throws SQLException {
    if (context.strict()) {
      throw SqlState.REFUSED.error(
          problem
              + ". Sherd cannot check it there, because "
              + obstacle
              + " "
              + cures
              + ", or set sherd.constraints=local to accept a constraint that is not checked across"
              + " shards.");
    }
    context.warn(
        problem
            + ". Under sherd.constraints=local it holds only where one physical table can check"
            + " it.");
  }
}
