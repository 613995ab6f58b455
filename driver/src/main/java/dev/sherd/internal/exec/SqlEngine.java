package dev.sherd.internal.exec;

import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the packages below the engine run SQL on logical tables, on behalf of a statement or a job.
 * The engine implements it.
 */
public interface SqlEngine extends AutoCloseable {
  /** One try at some work. It is repeated if the catalog was stale or a connection dead. */
  @FunctionalInterface
  interface Attempt<T extends @Nullable Object> {
    T run(StatementContext context) throws SQLException;

    /** The context of an earlier run, if nothing else uses it, for the first try to use again. */
    default @Nullable StatementContext spare() {
      return null;
    }
  }

  /** Opens engines for Sherd's own work, as {@link #openInternal} does. */
  @FunctionalInterface
  interface Opener {
    SqlEngine open(int places) throws SQLException;
  }

  Session session();

  /** Runs work as a statement is run, with the same retries. */
  <T extends @Nullable Object> T attempt(StatementControl control, Attempt<T> work)
      throws SQLException;

  /** A context for work that is not to be repeated. */
  StatementContext newContext(StatementControl control) throws SQLException;

  /** Runs one statement as if the application had sent it. */
  Outcome execute(Tokens statement, ResultKind expected, StatementControl control)
      throws SQLException;

  /** As {@link #execute(Tokens, ResultKind, StatementControl)}, for a query or a write. */
  Outcome execute(
      Shape statement,
      @Nullable Argument[] arguments,
      KeyRequest keys,
      ResultKind expected,
      StatementControl control)
      throws SQLException;

  /**
   * Runs a statement as part of another, whose failure it shares. It has a marker for each
   * argument.
   */
  Outcome executeInner(StatementContext outer, Access reads, String sql, List<Argument> arguments)
      throws SQLException;

  /** The first row of a query that a plan needs; empty if it has none. */
  List<Argument> firstRow(StatementContext context, ReadPlan query, PlanContext arguments)
      throws SQLException;

  /** The rows of one of Sherd's system views. */
  Rows systemView(StatementContext context, SystemView view) throws SQLException;

  /** Where a global index says that rows lie; null if there are too many. */
  @Nullable Collection<IndexLookup.RowLocation> lookUp(
      StatementContext context, GlobalIndex index, List<ShardSql> statements) throws SQLException;

  /**
   * Opens an engine with a session of its own, in auto-commit mode, for long work. This session
   * must hold no lock.
   *
   * @param places how many the work takes under {@code sherd.maxConnectionsPerShard}
   */
  SqlEngine openInternal(int places) throws SQLException;

  @Override
  void close();
}
