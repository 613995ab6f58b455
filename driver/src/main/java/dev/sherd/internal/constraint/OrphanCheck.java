package dev.sherd.internal.constraint;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.error.SqlTask;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The check that no child is left with values that its parents no longer have. */
record OrphanCheck(ForeignKeyChecks key, List<List<Argument>> values) implements SqlTask {
  private static final int MOST_ARMS = 50;
  private static final int MOST_VALUES = 100;

  @Override
  public void run() throws SQLException {
    key.requireNoOrphans(values);
  }

  /**
   * A parent may have a dozen child tables, each on every shard, so one query first looks into all.
   * If it finds a child, the checks stay, and tell whose it is.
   */
  static void dropThoseThatPassTogether(List<SqlTask> checks, StatementContext execution)
      throws SQLException {
    // A search that locks cannot be a union, and a file has no round trips to save.
    if (checks.size() < 2
        || execution.backend().transactions().writesSee() != TransactionRules.WritesSee.SNAPSHOT) {
      return;
    }
    InnerStatements reads = new InnerStatements(execution, Access.READ_FOR_WRITE);
    List<SqlTask> joined = new ArrayList<>();
    List<String> arms = new ArrayList<>();
    List<Argument> arguments = new ArrayList<>();
    for (SqlTask task : checks) {
      if (task instanceof OrphanCheck check && check.canJoin() && arms.size() < MOST_ARMS) {
        joined.add(check);
        for (ForeignKeyChecks.Match match : check.key.childrenOf(check.values)) {
          arms.add(
              "SELECT 1 FROM " + reads.name(check.key.child().name()) + " WHERE " + match.sql());
          arguments.addAll(match.arguments());
        }
      }
    }
    if (joined.size() > 1
        && reads.query(String.join(" UNION ALL ", arms) + " LIMIT 1", arguments).isEmpty()) {
      checks.removeAll(joined);
    }
  }

  private boolean canJoin() {
    return values.size() <= MOST_VALUES
        && key.child().keyed()
        && key.child().partitioning() == null;
  }
}
