package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.plan.ClockReading;
import dev.sherd.internal.plan.ReadPlan;
import java.sql.SQLException;

/** Plans the queries that a statement needs run first, such as an expression that gives a key. */
@FunctionalInterface
public interface QueryPlanner {
  /** Plans a query whose markers mean the given number of arguments. */
  ReadPlan plan(String sql, int arguments, Namespace namespace) throws SQLException;

  default ClockReading clock(int arguments) {
    return new ClockReading((sql, namespace) -> plan(sql, arguments, namespace));
  }
}
