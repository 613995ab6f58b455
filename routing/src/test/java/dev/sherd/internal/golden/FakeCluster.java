package dev.sherd.internal.golden;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.StoredObjects;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.parse.LayoutRules;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.dialect.AnyDialect;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cluster of two shards on which schema changes can be planned and applied. A partitioned table
 * has the partitions for 27 and 28 March 2026. Statements that the driver writes, such as a
 * stand-in's guard, appear as a word or two in angle brackets.
 */
final class FakeCluster implements DdlContext {
  static final List<PartitionId> PARTITIONS =
      List.of(PartitionId.of(20260327), PartitionId.of(20260328));

  /** The highest key of every table, and the last counter that every sequence has issued. */
  private static final long LAST_KEY = 41;

  private final Dialect dialect;
  private final FakeShard shard;
  private final Set<Option> options = EnumSet.noneOf(Option.class);
  private final List<String> warnings = new ArrayList<>();
  private Catalog catalog;
  private LayoutRules rules = LayoutRules.NONE;

  /** A departure from the defaults, which a golden file asks for as {@code @local_constraints}. */
  enum Option {
    LOCAL_CONSTRAINTS,
    FOREIGN_KEYS_OFF,
    NO_ATOMIC_COMMIT,
    SINGLE_BY_DEFAULT,
    BIT_REVERSED_KEYS,
    RETURN_GENERATED_KEYS
  }

  FakeCluster(AnyDialect backend) {
    this(
        backend.dialect(),
        new FakeShard(backend),
        new Catalog(0, backend.syntax(), Ring.even(2), List.of()));
  }

  private FakeCluster(Dialect dialect, FakeShard shard, Catalog catalog) {
    this.dialect = dialect;
    this.shard = shard;
    this.catalog = catalog;
  }

  /** The same schema, with the default options. */
  FakeCluster copy() {
    return new FakeCluster(dialect, shard.copy(), catalog);
  }

  void set(Option option) {
    options.add(option);
  }

  boolean isSet(Option option) {
    return options.contains(option);
  }

  void setRules(String text) throws SQLException {
    rules = LayoutRules.parse(text, "rules.sql");
  }

  List<String> takeWarnings() {
    List<String> taken = List.copyOf(warnings);
    warnings.clear();
    return taken;
  }

  /** Runs the trial and shard 0's steps, and stores the entries. */
  SchemaChange.Effects apply(SchemaChange change) throws SQLException {
    for (String sql : change.trial()) {
      shard.run(sql);
    }
    SchemaChange.Effects effects = change.rest().effects();
    for (Step step : effects.steps()) {
      if (step.target() == Step.Target.EACH_PHYSICAL
          || step.target() == Step.Target.EVERY_SHARD
          || step.target() == Step.Target.FIRST_SHARD) {
        shard.run(step.sqlFor(null, syntax()));
      }
    }
    catalog = catalog.with(effects.entries());
    return effects;
  }

  @Override
  public Namespace namespace() {
    return new Namespace(catalog, dialect, List.of(shard.defaultSchema()), shard);
  }

  @Override
  public LayoutRules rules() {
    return rules;
  }

  @Override
  public boolean hashesByDefault() {
    return !isSet(Option.SINGLE_BY_DEFAULT);
  }

  @Override
  public boolean reversesByDefault() {
    return isSet(Option.BIT_REVERSED_KEYS);
  }

  @Override
  public boolean strict() {
    return !isSet(Option.LOCAL_CONSTRAINTS);
  }

  @Override
  public void warn(String message) {
    warnings.add(message);
  }

  @Override
  public List<String> guard(ObjectName standIn) {
    return List.of("<guard " + standIn + ">");
  }

  @Override
  public String truncate(String quotedName) {
    return "<truncate> " + quotedName;
  }

  @Override
  public List<String> forgetPartitions(Table table, @Nullable Collection<PartitionId> partitions) {
    return table.partitioning() == null
        ? List.of()
        : List.of(
            "<forget "
                + (partitions == null ? "all partitions" : partitions)
                + " of "
                + table.name()
                + ">");
  }

  @Override
  public String forgetExpiry(Table table) {
    return "<forget expiry of " + table.name() + ">";
  }

  @Override
  public NavigableSet<PartitionId> partitions(Table table, boolean usedOnly) {
    return new TreeSet<>(PARTITIONS);
  }

  @Override
  public @Nullable PartitionId edge(Table table) {
    return requireNonNull(table.partitioning()).floor();
  }

  @Override
  public LocalDate today() {
    return LocalDate.of(2026, 3, 28);
  }

  @Override
  public PartitionId partitionOf(Table table, Argument value) {
    return PartitionId.of(Long.parseLong(((Argument.Literal) value).text()));
  }

  @Override
  public Evaluator evaluator() {
    return (expression, argument) -> {
      throw new AssertionError("A backend was asked for " + expression + " of " + argument);
    };
  }

  @Override
  public boolean enforcesForeignKeys() {
    return !isSet(Option.FOREIGN_KEYS_OFF);
  }

  @Override
  public @Nullable String atomicCommitObstacle() {
    return isSet(Option.NO_ATOMIC_COMMIT) ? "commits are not atomic." : null;
  }

  @Override
  public long nextCounter(Sequence sequence) {
    return LAST_KEY + 1;
  }

  @Override
  public List<String> objectsMentioning(String name) {
    return Stream.ofNullable(storedCode(code -> StoredCode.mayRead(code, name))).toList();
  }

  @Override
  public @Nullable String objectWriting(String name) {
    return storedCode(code -> StoredCode.mayWrite(code, name));
  }

  private @Nullable String storedCode(Predicate<String> wanted) {
    Map<String, String> unlisted = new LinkedHashMap<>(shard.storedCode());
    catalog.entries().forEach(entry -> unlisted.remove("The view " + entry.name()));
    return unlisted.entrySet().stream()
        .filter(code -> wanted.test(code.getValue()))
        .map(Map.Entry::getKey)
        .findFirst()
        .orElse(null);
  }

  @Override
  public List<String> definition(ObjectName table) {
    return shard.table(table).definition(table);
  }

  @Override
  public boolean callsRoutine(String expression) {
    return false;
  }

  @Override
  public TableFacts facts(ObjectName table) throws SQLException {
    Map<String, TableFacts.NativeKeys> keys = new HashMap<>();
    shard
        .table(table)
        .counters()
        .forEach(column -> keys.put(column, new TableFacts.NativeKeys(1, 1, LAST_KEY)));
    return new TableFacts(List.of(), shard.children(table), keys);
  }

  @Override
  public Long extreme(Table table, String column, boolean highest) {
    return highest ? LAST_KEY : 1;
  }

  @Override
  public void continueAfter(Sequence sequence, long key) {
    warn("<keys of " + sequence.name() + " continue after " + key + ">");
  }

  @Override
  public List<ObjectName> ownedSequences(ObjectName table) {
    return List.of();
  }

  @Override
  public StoredObjects code() {
    return new StoredObjects() {};
  }

  @Override
  public void requireAllRows(Table table) {}

  @Override
  public List<Column> indexParts(ObjectName index, String query) {
    return Collections.nCopies(8, Column.of("", "text", ""));
  }
}
