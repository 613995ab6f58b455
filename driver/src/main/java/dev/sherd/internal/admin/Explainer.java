package dev.sherd.internal.admin;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.GatherInput;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.InsertSelectPlan;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.query.IndexReader;
import dev.sherd.internal.query.QueryExecutor;
import dev.sherd.internal.query.cursor.InMemoryRows;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.write.InsertExecutor;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tells what a plan would do with given arguments. It takes no key and writes nothing. */
public final class Explainer {
  private final StatementContext execution;
  private final List<ShardSql> statements = new ArrayList<>();
  private final List<String> lines = new ArrayList<>();

  public Explainer(StatementContext execution, Plan.Step step, PlanContext context)
      throws SQLException {
    this.execution = execution;
    execution.pretend();
    step(step, context);
    execution.freshness().checkLeases(statements);
    execution.freshness().checkAbsences();
  }

  public List<ShardSql> statements() {
    return statements;
  }

  /** One row for each statement that a shard would be sent. */
  public Rows route() {
    List<@Nullable Object[]> rows = new ArrayList<>();
    statements.forEach(
        sql ->
            rows.add(
                new @Nullable Object[] {
                  sql.shard(), String.join(",", new LinkedHashSet<>(sql.tables())), sql.sql()
                }));
    return new InMemoryRows(
        List.of(
            ColumnInfo.of("shard", Types.INTEGER, "INTEGER", Integer.class),
            ColumnInfo.text("tables"),
            ColumnInfo.text("sql")),
        rows,
        execution.shards().values());
  }

  /** One row for each line of the plan's tree. */
  public Rows tree() {
    List<@Nullable Object[]> rows = new ArrayList<>();
    lines.forEach(line -> rows.add(new @Nullable Object[] {line}));
    return new InMemoryRows(List.of(ColumnInfo.text("plan")), rows, execution.shards().values());
  }

  private void step(Plan.Step step, PlanContext context) throws SQLException {
    if (step instanceof ReadPlan read) {
      read(read, context, "");
    } else if (step instanceof Plan.PassThrough untouched) {
      execution.freshness().reliesOn(0);
      send(
          "",
          "Pass through",
          List.of(untouched.sql().fill(0, context, List.of())),
          "it names no distributed table");
    } else if (step instanceof InsertPlan insert) {
      send(
          "",
          "Insert",
          InsertExecutor.statements(insert, insert.resolve(context), execution.ring()),
          "");
    } else if (step instanceof InsertSelectPlan from) {
      lines.add("Insert into " + from.row().table().name() + " each row of");
      read(from.query(), context, "  ");
    } else if (step instanceof UpdateDeletePlan change) {
      List<ShardSql> direct = change.statements(context);
      Table table = change.table();
      if (direct != null) {
        boolean everywhere =
            shards(direct).size() >= execution.ring().ownerCount() && !table.single();
        send(
            "",
            "Write",
            direct,
            !everywhere
                ? ""
                : table.broadcast() ? table.name() + " has a copy on each" : table.unfiltered());
      } else {
        lines.add(
            "Write "
                + table.name()
                + " row by row, because its rows may move, depend on other shards or have index entries or children there, for each row of");
        read(change.otherwise().get(context).query(), context, "  ");
      }
    }
  }

  private void read(ReadPlan plan, PlanContext context, String indent) throws SQLException {
    if (plan instanceof ReadPlan.Route route) {
      ShardSql one = QueryExecutor.oneStatement(route, context);
      if (one != null) {
        send(indent, "Route", List.of(one), "");
      } else {
        read(route.otherwise().get(context), context, indent);
      }
    } else if (plan instanceof ReadPlan.Scatter scatter) {
      ReadPlan.Paging paging = scatter.paging();
      String merge =
          (scatter.order().isEmpty()
                  ? ""
                  : scatter.inShardOrder() && paging != null
                      ? ", shard after shard"
                      : ", merge in order")
              + (paging == null ? "" : ", limit");
      QueryExecutor.Page page = new QueryExecutor(execution).page(paging, context, 0);
      send(
          indent,
          "Scatter" + merge,
          QueryExecutor.statements(scatter, scatter.query().shards(context), page, context),
          scatter.reason());
    } else if (plan instanceof ReadPlan.Gather gather) {
      gather(gather, context, indent);
    } else if (plan instanceof ReadPlan.Computing computing) {
      for (Value value : computing.values()) {
        ReadPlan first =
            value instanceof Value.Clock time && time.column() == 0
                ? time.reading().query(context)
                : value instanceof Value.Evaluated evaluated ? evaluated.query() : null;
        if (first != null) {
          lines.add(indent + "Evaluate first");
          read(first, context.computing(computing.first(), computing.values()), indent + "  ");
        }
      }
      read(computing.inner(), context.computing(computing.first(), computing.values()), indent);
    } else if (plan instanceof ReadPlan.Preselected preselected) {
      read(preselected.whole(), context, indent);
      lines.add(indent + "  Narrowed, if those are few, to the keys of");
      read(preselected.keys(), context, indent + "    ");
    } else if (plan instanceof ReadPlan.LockOneByOne locking) {
      lines.add(indent + "Lock rows one by one, until the LIMIT is reached, out of");
      long end = new QueryExecutor(execution).page(locking.paging(), context, 0).end();
      read(
          locking.candidates(),
          context.with(locking.paging().shardLimit(), Argument.Bound.of(end)),
          indent + "  ");
    } else if (plan instanceof ReadPlan.LockingSources locking) {
      lines.add(indent + "Lock the rows that are read for");
      read(locking.inner(), context, indent + "  ");
    } else if (plan instanceof ReadPlan.NamedLocks locks) {
      lines.add(indent + "Call the lock functions on shard 0 for each row of");
      read(locks.inner(), context, indent + "  ");
    } else if (plan instanceof ReadPlan.Concat concat) {
      lines.add(indent + "Give the rows of each of these in turn");
      for (ReadPlan arm : concat.arms()) {
        read(arm, context, indent + "  ");
      }
    } else if (plan instanceof ReadPlan.PerRow perRow) {
      lines.add(indent + "Compute Sherd's functions for each row of");
      read(perRow.inner(), context, indent + "  ");
    } else {
      lines.add(indent + ((ReadPlan.ViewRows) plan).view().work());
    }
  }

  private void gather(ReadPlan.Gather gather, PlanContext context, String indent)
      throws SQLException {
    lines.add(
        indent
            + (gather.partial() ? "Combine" : "Gather")
            + ", because "
            + gather.reason()
            + ": "
            + gather.finish());
    for (int i = 0; i < gather.inputs().size(); i++) {
      GatherInput input = gather.inputs().get(i);
      String narrowed =
          input.reductions().stream()
              .flatMap(reduction -> reduction.by().stream())
              .map(by -> "{" + by.input() + "}")
              .distinct()
              .collect(Collectors.joining(" or "));
      lines.add(
          indent
              + "  {"
              + i
              + "} "
              + input.label()
              + (narrowed.isEmpty()
                  ? ""
                  : ", narrowed to the keys of " + narrowed + " if those are few"));
      read(input.plan(), context, indent + "    ");
    }
  }

  private void send(String indent, String step, List<ShardSql> sent, String reason) {
    for (IndexReader.Asked asked : IndexReader.of(execution).takeAsked()) {
      send(indent, "Look up in the global index " + asked.index(), asked.statements(), "");
    }
    statements.addAll(sent);
    List<Integer> shards = shards(sent);
    String where =
        (shards.size() == 1 ? "shard " : "shards ")
            + shards.stream().map(String::valueOf).collect(Collectors.joining(", "));
    lines.add(
        indent
            + step
            + " on "
            + where
            + (reason.isEmpty() ? "" : ", because " + reason)
            + ": "
            + sent.get(0).sql());
  }

  private static List<Integer> shards(List<ShardSql> sent) {
    return sent.stream().map(ShardSql::shard).distinct().sorted().toList();
  }
}
