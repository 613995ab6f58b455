package dev.sherd.internal.admin;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.DoBlock;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.PassThroughExecutor;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Follows a block's control flow, and runs its statements as if the application had sent them. */
final class DoBlockRunner {
  /**
   * Refusals, limits and what ends a transaction or a call. One database would not have had them.
   */
  private static final Pattern NEVER_HANDLED = Pattern.compile("(0A|08|40|54|57|HY).*");

  private final StatementContext execution;
  private final SqlEngine engine;

  DoBlockRunner(StatementContext execution) {
    this.execution = execution;
    this.engine = execution.engine();
  }

  /** Whether shard 0 alone could not do the block's work. */
  boolean isNeededFor(DoBlock block) throws SQLException {
    for (DoBlock.Sql sql : block.sql().toList()) {
      if (sql.isDdl()
          || Planner.mayCallSherd(sql.tokens())
          || Planner.listedName(sql.tokens(), execution.namespace()) != null) {
        return true;
      }
    }
    return false;
  }

  Outcome run(DoBlock block) throws SQLException {
    return execution.atomicity().undoably(() -> run(block, null));
  }

  /** The error is that of the innermost handler around the block. */
  private Outcome run(DoBlock block, @Nullable SQLException handled) throws SQLException {
    if (block.handlers().isEmpty()) {
      return run(block.steps(), handled);
    }
    try {
      return execution.atomicity().underSavepoint(() -> run(block.steps(), handled));
    } catch (SQLException error) {
      String state = String.valueOf(error.getSQLState());
      for (DoBlock.Handler handler : block.handlers()) {
        if (handler.states().stream().anyMatch(state::startsWith)
            && !NEVER_HANDLED.matcher(state).matches()) {
          return run(handler.steps(), error);
        }
      }
      throw error;
    }
  }

  private Outcome run(List<DoBlock.Step> steps, @Nullable SQLException handled)
      throws SQLException {
    for (DoBlock.Step step : steps) {
      if (step instanceof DoBlock.Nested nested) {
        run(nested.block(), handled);
      } else if (step instanceof DoBlock.If branch) {
        run(holds(branch.condition(), handled) ? branch.then() : branch.otherwise(), handled);
      } else if (step instanceof DoBlock.Raise raise) {
        raise(raise.tokens(), handled);
      } else {
        try (Cursor rows = execute((DoBlock.Sql) step, handled).rows()) {
          while (rows != null && rows.next()) {
            // A function in a PERFORM must run for each row.
          }
        }
      }
    }
    return Outcome.ofCount(0);
  }

  private Outcome execute(DoBlock.Sql sql, @Nullable SQLException handled) throws SQLException {
    return engine.execute(withError(sql.tokens(), handled), ResultKind.EITHER, execution.control());
  }

  private boolean holds(DoBlock.Sql condition, @Nullable SQLException handled) throws SQLException {
    try (Cursor rows = requireNonNull(execute(condition, handled).rows())) {
      boolean holds = rows.next() && rows.holder(1).getBoolean(1);
      if (rows.next() || rows.width() != 1) {
        throw SqlState.SEVERAL_ROWS.error("The condition of an IF must give one value.");
      }
      return holds;
    }
  }

  private void raise(Tokens raise, @Nullable SQLException handled) throws SQLException {
    if (raise.size() == 1 && handled != null) {
      throw handled;
    }
    String sql =
        "DO " + raise.syntax().quoteString("BEGIN " + withError(raise, handled).text() + "; END");
    engine.attempt(
        execution.control(),
        context ->
            new PassThroughExecutor(context)
                .sendText(context.connection(0, Access.READ), sql, ResultKind.EITHER));
  }

  /** Fills in the two variables that a handler has. */
  private static Tokens withError(Tokens sql, @Nullable SQLException handled) throws SQLException {
    if (handled == null) {
      return sql;
    }
    Edits edits = new Edits(sql);
    for (int i = 0; i < sql.size(); i++) {
      Token token = sql.get(i);
      boolean variable =
          (token.is("SQLERRM") || token.is("SQLSTATE"))
              && !sql.get(i + 1).isLiteral()
              && !sql.get(i - 1).is(".");
      if (variable) {
        String value = token.is("SQLERRM") ? serverMessage(handled) : handled.getSQLState();
        edits.replace(Span.at(i), sql.syntax().quoteString(String.valueOf(value)));
      }
    }
    return Tokens.of(edits.render(), sql.syntax());
  }

  /** Without the severity, the details and the shard. */
  private static String serverMessage(SQLException error) {
    return String.valueOf(error.getMessage()).replaceAll("(?s)^ERROR: |(\n| \\[shard ).*", "");
  }
}
