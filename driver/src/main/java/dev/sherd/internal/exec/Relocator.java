package dev.sherd.internal.exec;

import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.Returns;
import dev.sherd.internal.plan.RowByRow;
import dev.sherd.internal.plan.ShardSql;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.List;

/**
 * Runs an upsert that may change where a row belongs. The shard does the upsert in place, since the
 * row that it conflicts with lies there, and a row that comes back misplaced is then moved.
 */
record Relocator(Execution execution, InsertPlan plan, RowByRow move) {
  /** Call it inside a transaction. Returns how many rows it inserted or updated. */
  long upsert(InsertPlan.Row row) throws SQLException {
    List<ShardSql> statements =
        Inserter.statements(plan, List.of(row), execution.cluster.shardCount());
    List<Link> links = execution.runner.linksForWriting(statements, Session.Access.WRITE);
    execution.freshness.settle();
    Argument.Fetched[] stored = null;
    for (int i = 0; i < statements.size(); i++) {
      try (Rows result =
          execution.runner.query(links.get(i), statements.get(i), Runner.Fetch.ALL)) {
        stored = result.next() ? result.fetchRow() : null;
      }
    }
    if (stored == null) {
      return 0;
    }
    try (Written unreported = new Written(execution, Returns.NOTHING)) {
      new RowChanger(execution, plan.table(), move, unreported)
          .moveIfMisplaced(stored, row.place(), row.context());
    }
    return 1;
  }
}
