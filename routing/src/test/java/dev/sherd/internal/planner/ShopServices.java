package dev.sherd.internal.planner;

import dev.sherd.internal.analysis.Describer;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.AnyDialect;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.PlanServices;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.SherdFunction;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A shop on two SQLite shards, with no database behind it. Each shard has the partitions of orders
 * for 27 and 28 March 2026, and every query that is evaluated first gives 42.
 */
final class ShopServices implements PlanServices, Describer {
  static final int SHARDS = 2;

  private final Namespace namespace;

  ShopServices() {
    Table customer =
        table(1, "customer", "id INT", "name TEXT", "city TEXT", "tier INT", "balance INT")
            .withLayout(Distribution.hash(List.of("id")), null);
    Table orders =
        table(
                2,
                "orders",
                "id INT",
                "customer_id INT",
                "product_id INT",
                "status TEXT",
                "qty INT",
                "amount INT",
                "note TEXT",
                "created_at TEXT")
            .withKeys(List.of(), List.of())
            .withLayout(
                Distribution.hash(List.of("customer_id")),
                new Partitioning(
                    Partitioning.Form.DATE_FORMAT, "created_at", Grain.DAY, 0, 0, null));
    Table product =
        table(3, "product", "id INT", "name TEXT", "category TEXT", "price INT")
            .withLayout(Distribution.BROADCAST, null);
    Dialect dialect = AnyDialect.SQLITE.dialect();
    Catalog catalog =
        new Catalog(3, dialect.syntax(), Ring.even(SHARDS), List.of(customer, orders, product));
    namespace = new Namespace(catalog, dialect, List.of(""), this);
  }

  private static Table table(long id, String name, String... definitions) {
    List<Column> columns =
        Stream.of(definitions)
            .map(definition -> definition.split(" ", -1))
            .map(words -> Column.of(words[0], words[1], ""))
            .toList();
    List<Index> key = List.of(new Index("", Index.Kind.PRIMARY, List.of("id")));
    return new Table(
        id, new ObjectName("", name), 1, Distribution.SINGLE, null, columns, key, List.of(), null);
  }

  @Override
  public Namespace namespace() {
    return namespace;
  }

  @Override
  public ZoneId zone() {
    return ZoneOffset.UTC;
  }

  @Override
  public int anyShard() {
    return 0;
  }

  @Override
  public Partitions partitions(Table table, int shard) {
    return Partitions.NONE
        .with(new Partitions.Partition(PartitionId.of(20260327), Partitions.ORDINARY, 0))
        .with(new Partitions.Partition(PartitionId.of(20260328), Partitions.ORDINARY, 0));
  }

  @Override
  public @Nullable PartitionId edge(Table table) {
    return null;
  }

  @Override
  public void reliesOnAbsence(int shard) {}

  @Override
  public Collection<IndexLookup.RowLocation> lookUp(GlobalIndex index, List<ShardSql> statements) {
    throw new AssertionError("The shop has no global index.");
  }

  @Override
  public boolean enforcesForeignKeys() {
    return true;
  }

  @Override
  public Argument scalar(ReadPlan query, PlanContext context) {
    return Argument.Literal.of(42);
  }

  @Override
  public Argument call(
      SherdFunction function, @Nullable Sequence sequence, List<Argument> operands) {
    throw new AssertionError("The shop generates no keys.");
  }

  @Override
  public void advancePast(Sequence sequence, long key) {
    throw new AssertionError("The shop generates no keys.");
  }

  @Override
  public @Nullable List<Argument> elements(Argument array) {
    return null;
  }

  @Override
  public Argument.Fetched evaluate(String expression, Argument argument) {
    throw new AssertionError("The plan asked a backend for " + expression + " of " + argument);
  }

  @Override
  public @Nullable Table describe(ObjectName name) {
    return null;
  }

  @Override
  public FunctionKind functionKind(String name) {
    return FunctionKind.UNKNOWN;
  }
}
