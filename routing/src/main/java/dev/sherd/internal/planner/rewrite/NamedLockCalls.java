package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds the calls that take, release or test an advisory or named lock. The cluster's locks are
 * those of shard 0, so no other shard may be sent such a call.
 */
public final class NamedLockCalls {
  private NamedLockCalls() {}

  /** The statement's calls, unless all its tables lie on shard 0. */
  public static List<Expr.Call> offShardZero(Binding binding) throws SQLException {
    List<Expr.Call> calls = new ArrayList<>();
    if (binding.sources().stream().anyMatch(NamedLockCalls::leavesShardZero)) {
      for (Expr.Call call : binding.calls()) {
        if (binding.dialect().namedLockResult(call.name()) != null
            || (binding.dialect().functionKind(call) == FunctionKind.UNKNOWN
                && binding.namespace().describer().usesNamedLocks(call.name()))) {
          calls.add(call);
        }
      }
    }
    return calls;
  }

  private static boolean leavesShardZero(Source source) {
    Table table = source.table();
    return table != null && (!table.single() || SystemView.of(table) != null);
  }

  /** Refuses a statement that would send one of these calls to another shard. */
  public static void requireNone(Binding binding) throws SQLException {
    for (Expr.Call call : offShardZero(binding)) {
      throw refusal(call);
    }
  }

  public static SQLException refusal(Expr.Call call) {
    return SqlState.REFUSED.error(
        call.name()
            + " uses an advisory or named lock, or a notification. Those are kept on shard 0, and this statement would"
            + " run it on others. Call it in a statement of its own, or make the function a"
            + " whole result column of a query.");
  }
}
