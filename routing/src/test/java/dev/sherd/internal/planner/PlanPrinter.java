package dev.sherd.internal.planner;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;

import dev.sherd.internal.plan.GatherInput;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.InsertSelectPlan;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.ShardQuery;
import dev.sherd.internal.plan.UpdateDeletePlan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;

/** Prints a statement's steps, and under each the SQL that the shop's shards are sent. */
final class PlanPrinter {
  private final List<String> lines = new ArrayList<>();

  private PlanPrinter() {}

  static String print(String sql) {
    PlanPrinter printer = new PlanPrinter();
    try {
      ShopServices shop = new ShopServices();
      Shape shape = Shape.ofPlain(shop.namespace().lex(sql));
      Plan plan = Planner.plan(shape, KeyRequest.NONE, shop.namespace());
      PlanContext given = new PlanContext(shop, shape.literals().toArray(Argument[]::new));
      printer.step(plan.step(), given.computing(plan.firstComputed(), plan.computed()));
    } catch (SQLException e) {
      printer.line(1, "Error " + e.getSQLState());
    }
    return String.join("\n", printer.lines);
  }

  private void step(Plan.Step step, PlanContext context) throws SQLException {
    if (step instanceof Plan.PassThrough untouched) {
      send(1, "Untouched", List.of(untouched.sql().fill(0, context, List.of())));
    } else if (step instanceof InsertPlan insert) {
      List<ShardSql> statements = new ArrayList<>();
      for (InsertPlan.Row row : insert.resolve(context)) {
        for (int shard : row.place().shards(context.ring())) {
          statements.addAll(insert.write(shard, List.of(row)));
        }
      }
      send(1, "Insert", statements);
    } else if (step instanceof InsertSelectPlan from) {
      line(1, "Insert each row of");
      read(2, from.query(), context);
    } else if (step instanceof UpdateDeletePlan change) {
      List<ShardSql> statements = change.statements(context);
      if (statements != null) {
        send(1, "Write", statements);
      } else {
        line(1, "Write each row of");
        read(2, change.otherwise().get(context).query(), context);
      }
    } else {
      read(1, (ReadPlan) step, context);
    }
  }

  private void read(int depth, ReadPlan plan, PlanContext context) throws SQLException {
    if (plan instanceof ReadPlan.Route route) {
      if (route.query().shards(context).cardinality() <= 1) {
        send(depth, "Route", statements(route.query(), context));
      } else {
        read(depth, route.otherwise().get(context), context);
      }
    } else if (plan instanceof ReadPlan.Scatter scatter) {
      scatter(depth, scatter, context);
    } else if (plan instanceof ReadPlan.Gather gather) {
      line(depth, (gather.partial() ? "Combine: " : "Gather: ") + gather.finish());
      for (int i = 0; i < gather.inputs().size(); i++) {
        GatherInput input = gather.inputs().get(i);
        String narrowed =
            input.reductions().stream()
                .map(by -> ", narrowed by {" + by.input() + "}")
                .collect(joining());
        line(depth + 1, "{" + i + "}" + narrowed);
        read(depth + 2, input.plan(), context);
      }
    } else {
      ReadPlan.Computing computing = (ReadPlan.Computing) plan;
      PlanContext inner = context.computing(computing.first(), computing.values());
      for (Value value : computing.values()) {
        line(depth, "Evaluate first");
        read(depth + 1, ((Value.Evaluated) value).query(), inner);
      }
      read(depth, computing.inner(), inner);
    }
  }

  /** A shard's limit is known only when the plan runs, and is printed as a parameter. */
  private void scatter(int depth, ReadPlan.Scatter scatter, PlanContext context)
      throws SQLException {
    ReadPlan.Paging paging = scatter.paging();
    String order =
        scatter.order().stream()
            .map(key -> key.column() + (key.descending() ? " DESC" : ""))
            .collect(joining(", "));
    send(
        depth,
        "Scatter"
            + (order.isEmpty() ? "" : ", merge by " + order)
            + (scatter.hidden() == 0 ? "" : ", hide " + scatter.hidden())
            + (paging != null && paging.skips() ? ", page" : ""),
        statements(
            scatter.query(),
            paging == null ? context : context.with(paging.shardLimit(), Argument.Bound.of(0L))));
  }

  private static List<ShardSql> statements(ShardQuery query, PlanContext context)
      throws SQLException {
    return query.on(query.shards(context), context);
  }

  private void send(int depth, String step, List<ShardSql> statements) {
    line(depth, step);
    statements.stream()
        .collect(
            groupingBy(
                ShardSql::sql,
                LinkedHashMap::new,
                mapping(sql -> Integer.toString(sql.shard()), joining(","))))
        .forEach((sql, shards) -> line(depth + 1, shards + ": " + sql));
  }

  private void line(int depth, String text) {
    lines.add("  ".repeat(depth) + text.strip().replaceAll(" +", " "));
  }
}
