package dev.sherd.internal.golden;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.GatherInput;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.InsertSelectPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.PlanServices;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.RowByRowPlan;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.SherdFunction;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.Upsert;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Prints a statement's plan, and under each step the SQL that the shards are sent. It also plays
 * the driver: a query that is evaluated first gives 42, a sequence counts from its start, and a
 * global index leads to shard 0 and the latest partition.
 */
final class PlanPrinter implements PlanServices {
  private final FakeCluster cluster;
  private final Printout out;
  private final Set<List<ShardSql>> lookups = new HashSet<>();
  private long counter;

  PlanPrinter(FakeCluster cluster, Printout out) {
    this.cluster = cluster;
    this.out = out;
  }

  void print(Tokens statement) throws SQLException {
    Shape shape = Shape.ofPlain(statement);
    KeyRequest keys =
        cluster.isSet(FakeCluster.Option.RETURN_GENERATED_KEYS)
            ? KeyRequest.DEFAULT
            : KeyRequest.NONE;
    Plan plan = Planner.plan(shape, keys, namespace());
    PlanContext given = new PlanContext(this, shape.literals().toArray(Argument[]::new));
    step(plan.step(), given.computing(plan.firstComputed(), plan.computed()));
  }

  private void step(Plan.Step step, PlanContext context) throws SQLException {
    if (step instanceof Plan.PassThrough passed) {
      send("Pass through", List.of(passed.sql().fill(0, context, List.of())));
    } else if (step instanceof InsertPlan insert) {
      insert(insert, context);
    } else if (step instanceof InsertSelectPlan select) {
      out.section(
          "Insert each row of" + (select.readsTarget() ? " (read whole first)" : ""),
          () -> read(select.query(), context));
    } else if (step instanceof UpdateDeletePlan write) {
      List<ShardSql> statements = write.statements(context);
      if (statements != null) {
        send("Write", statements);
      } else {
        rowByRow(write.otherwise().get(context), context);
      }
    } else if (step instanceof CompoundPlan.Merge merge) {
      out.section(
          "Merge the rows of " + merge.source(),
          () -> {
            out.line("match: " + merge.matches());
            merge.changes().forEach(sql -> out.line("matched: " + sql));
            out.line("choose: " + Objects.requireNonNullElse(merge.insertChoice(), "the first"));
            merge.inserts().forEach(sql -> out.line("not matched: " + sql));
          });
    } else if (step instanceof CompoundPlan.WritingWith with) {
      out.section(
          "Run in order",
          () ->
              with.parts()
                  .forEach(
                      part ->
                          out.line(
                              (part.name().isEmpty() ? "result" : part.name())
                                  + ": "
                                  + part.sql())));
    } else if (step instanceof CompoundPlan) {
      out.line(step.toString());
    } else {
      read((ReadPlan) step, context);
    }
  }

  private void insert(InsertPlan insert, PlanContext context) throws SQLException {
    List<ShardSql> statements = new ArrayList<>();
    for (InsertPlan.Row row : insert.resolve(context)) {
      for (int shard : row.place().shards(context.ring())) {
        statements.addAll(insert.write(shard, List.of(row)));
      }
    }
    send("Insert", statements);
    Upsert upsert = insert.upsert();
    if (upsert != null && upsert.search() != null) {
      List<Index> keys = upsert.search().keys();
      out.line("Look for conflicts first, on " + keys.stream().map(Index::columns).toList());
    } else if (upsert != null) {
      out.line(
          "Move the updated row, found by "
              + (upsert.findUpdated() == null ? "RETURNING" : upsert.findUpdated()));
    }
  }

  private void rowByRow(RowByRowPlan plan, PlanContext context) throws SQLException {
    out.section("Write each row of", () -> read(plan.query(), context));
    out.line(
        "With "
            + (plan.primaryKey().isEmpty() && plan.insert() == null
                ? plan.deleteByValue()
                : plan.byKey()));
    if (!plan.oldPlace().equals(plan.newPlace())) {
      out.line(
          plan.moveRefusal() == null
              ? "Or move it with " + plan.deleteByKey()
              : "It cannot move: " + plan.moveRefusal());
    }
  }

  private void read(ReadPlan plan, PlanContext context) throws SQLException {
    if (plan instanceof ReadPlan.Route route) {
      if (route.query().shards(context).cardinality() <= 1) {
        send("Route", statements(route.query(), context));
      } else {
        read(route.otherwise().get(context), context);
      }
    } else if (plan instanceof ReadPlan.Scatter scatter) {
      scatter(scatter, context);
    } else if (plan instanceof ReadPlan.Gather gather) {
      out.section(
          (gather.partial() ? "Combine: " : "Gather: ") + gather.finish(),
          () -> inputs(gather.inputs(), context));
    } else if (plan instanceof ReadPlan.LockOneByOne locking) {
      int first = locking.paging().shardLimit();
      Argument[] ones = new Argument[locking.keyWidth() + 1];
      Arrays.fill(ones, Argument.Literal.of(1));
      out.section("Candidates", () -> read(locking.candidates(), context.with(first, ones)));
      out.section("Lock each", () -> read(locking.row(), context.with(first, ones)));
    } else if (plan instanceof ReadPlan.NamedLocks locks) {
      out.section(
          locks.calls().stream()
              .map(call -> call.query() + " in column " + call.column())
              .collect(joining(", ", "On shard 0 ", " of")),
          () -> read(locks.inner(), context));
    } else if (plan instanceof ReadPlan.PerRow perRow) {
      out.section(
          perRow.calls().stream()
              .map(call -> call.call().function() + " in column " + call.column())
              .collect(joining(", ", "Compute ", " of")),
          () -> read(perRow.inner(), context));
    } else if (plan instanceof ReadPlan.ViewRows rows) {
      out.line(rows.view().work());
    } else if (plan instanceof ReadPlan.LockingSources locking) {
      out.line("lock what is read with" + locking.clause());
      read(locking.inner(), context);
    } else {
      ReadPlan.Computing computing = (ReadPlan.Computing) plan;
      read(computing.inner(), context.computing(computing.first(), computing.values()));
    }
  }

  private void inputs(List<GatherInput> inputs, PlanContext context) throws SQLException {
    for (int i = 0; i < inputs.size(); i++) {
      GatherInput input = inputs.get(i);
      String narrowed =
          input.reductions().stream()
              .map(
                  reduction ->
                      reduction.by().stream()
                          .map(column -> "{" + column.input() + "}")
                          .collect(joining(" and ", ", narrowed by ", "")))
              .collect(joining());
      out.section(
          "{" + i + "}" + narrowed + (input.firstRowOnly() ? ", first row only" : ""),
          () -> read(input.plan(), context));
    }
  }

  /** A shard's limit that is known only when the plan runs is printed as a parameter. */
  private void scatter(ReadPlan.Scatter scatter, PlanContext context) throws SQLException {
    ReadPlan.Paging paging = scatter.paging();
    String order = scatter.order().stream().map(PlanPrinter::sortKey).collect(joining(", "));
    send(
        "Scatter"
            + (order.isEmpty()
                ? ""
                : (scatter.inShardOrder() ? ", in shard order by " : ", merge by ") + order)
            + (scatter.hidden() == 0 ? "" : ", hide " + scatter.hidden())
            + (paging != null && paging.skips() ? ", page" : ""),
        statements(
            scatter.query(),
            paging == null
                ? context
                : context.with(paging.shardLimit(), Argument.Bound.of("limit"))));
  }

  private static String sortKey(ReadPlan.SortKey key) {
    return key.column()
        + (key.descending() ? " DESC" : "")
        + (key.nullsFirst() == key.descending() ? " (NULL highest)" : "");
  }

  private static List<ShardSql> statements(ShardQuery query, PlanContext context)
      throws SQLException {
    return query.on(query.shards(context), context);
  }

  private void send(String step, List<ShardSql> statements) throws SQLException {
    Map<String, String> shardsBySql =
        statements.stream()
            .collect(
                groupingBy(
                    PlanPrinter::text,
                    LinkedHashMap::new,
                    mapping(sql -> Integer.toString(sql.shard()), joining(","))));
    out.section(step, () -> shardsBySql.forEach((sql, shards) -> out.line(shards + ": " + sql)));
  }

  private static String text(ShardSql statement) {
    List<@Nullable Object> values =
        statement.arguments().stream()
            .<@Nullable Object>map(argument -> ((Argument.Bound) argument).value())
            .toList();
    return statement.sql() + (values.isEmpty() ? "" : " <- " + values);
  }

  @Override
  public Namespace namespace() {
    return cluster.namespace();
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
    Partitions partitions = Partitions.NONE;
    for (PartitionId id : FakeCluster.PARTITIONS) {
      partitions = partitions.with(new Partitions.Partition(id, Partitions.ORDINARY, 0));
    }
    return partitions;
  }

  @Override
  public @Nullable PartitionId edge(Table table) {
    return cluster.edge(table);
  }

  @Override
  public void reliesOnAbsence(int shard) {}

  @Override
  public Collection<IndexLookup.RowLocation> lookUp(GlobalIndex index, List<ShardSql> statements)
      throws SQLException {
    if (lookups.add(statements)) {
      send("Look up", statements);
    }
    return List.of(new IndexLookup.RowLocation(0, FakeCluster.PARTITIONS.get(1)));
  }

  @Override
  public boolean enforcesForeignKeys() {
    return cluster.enforcesForeignKeys();
  }

  @Override
  public List<Argument> firstRow(ReadPlan query, PlanContext context) throws SQLException {
    out.section("Evaluate first", () -> read(query, context));
    return Collections.nCopies(10, Argument.Literal.of(42));
  }

  @Override
  public Argument call(
      SherdFunction function, @Nullable Sequence sequence, List<Argument> operands) {
    return Argument.Bound.of(
        function == SherdFunction.NEXT_VALUE
            ? requireNonNull(sequence).order().key(++counter)
            : function);
  }

  @Override
  public void advancePast(Sequence sequence, long key) {
    out.line("Advance the keys of " + sequence.name() + " past " + key);
  }

  @Override
  public @Nullable List<Argument> elements(Argument array) {
    return null;
  }

  @Override
  public Argument.Fetched evaluate(String expression, Argument argument) throws SQLException {
    return cluster.evaluator().evaluate(expression, argument);
  }

  @Override
  public List<Argument.Fetched> row(Template query, List<Argument> arguments) {
    throw new UnsupportedOperationException("Printing a plan writes no index");
  }
}
