package dev.sherd.internal.engine;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.exec.Outcome;
import dev.sherd.internal.exec.ResultKind;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Parser;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a text that may hold several statements. */
public final class Scripts {
  private final Engine engine;
  private final Session session;
  private final ClusterServices cluster;

  public Scripts(Engine engine) {
    this.engine = engine;
    this.session = engine.session();
    this.cluster = session.cluster();
  }

  /** One outcome for each statement in the text, and at least one. */
  public List<Outcome> executeText(
      String sql, KeyRequest keys, ResultKind expected, StatementControl control)
      throws SQLException {
    engine.begin(control);
    control.markPlainText();
    try {
      List<Tokens> statements = Tokens.of(sql, cluster.dialect().syntax()).statements();
      if (statements.size() > 1) {
        requireStackable(statements, expected);
      }
      return statements.isEmpty()
          ? List.of(Outcome.ofCount(0))
          : script(
              statements.size() > 1 && statements.stream().allMatch(Parser::handles),
              outcomes -> {
                for (Tokens statement : statements) {
                  // The statement before this one may have left work for maintenance.
                  if (!outcomes.isEmpty() && session.view().hasChange()) {
                    engine.maintain();
                  }
                  outcomes.add(
                      engine.logged(
                          statement,
                          keys,
                          outcomes.isEmpty() ? expected : ResultKind.EITHER,
                          control));
                }
              });
    } finally {
      control.end();
    }
  }

  /** One for each statement in the text. */
  public List<Prepared> prepareAll(String sql, KeyRequest keys) throws SQLException {
    List<Tokens> statements =
        sql.indexOf(';') < 0 || engine.hasPrepared(sql)
            ? List.of()
            : Tokens.of(sql, cluster.dialect().syntax()).statements();
    if (statements.size() < 2 || !cluster.backend().preparesSeveralStatements()) {
      return List.of(engine.prepare(sql, keys));
    }
    requireStackable(statements, ResultKind.EITHER);
    List<Prepared> all = new ArrayList<>();
    for (Tokens statement : statements) {
      all.add(engine.prepare(statement.text(), keys));
    }
    return all;
  }

  /** Runs statements that were prepared together, each with its share of the parameters. */
  public List<Outcome> executeAll(
      List<Prepared> statements,
      @Nullable Argument[] parameters,
      ResultKind expected,
      StatementControl control)
      throws SQLException {
    Engine.requireAllSet(parameters);
    if (expected == ResultKind.ROWS) {
      throw SqlState.REFUSED.error("executeQuery runs only one statement. Use execute.");
    }
    return script(
        statements.stream().allMatch(statement -> statement.command instanceof Command.Run),
        outcomes -> {
          int from = 0;
          for (Prepared statement : statements) {
            int to = from + statement.parameterCount();
            ResultKind kind = outcomes.isEmpty() ? expected : ResultKind.EITHER;
            outcomes.add(
                engine.execute(statement, Arrays.copyOfRange(parameters, from, to), kind, control));
            from = to;
          }
        });
  }

  /** Runs the statements of one text, and adds the outcome of each. */
  @FunctionalInterface
  private interface Script {
    void run(List<Outcome> outcomes) throws SQLException;
  }

  /** PostgreSQL takes several queries and writes that come together for one transaction. */
  private List<Outcome> script(boolean severalOfDml, Script script) throws SQLException {
    List<Outcome> outcomes = new ArrayList<>();
    SqlWork<List<Outcome>> work =
        () -> {
          script.run(outcomes);
          return outcomes;
        };
    try {
      return severalOfDml
              && cluster.backend().transactions().errorsAbort()
              && !session.transactions().inTransaction()
          ? session.atomicity().atomically(work)
          : work.run();
    } catch (SQLException | RuntimeException e) {
      outcomes.forEach(outcome -> Jdbc.discard(outcome.rows()));
      throw e;
    }
  }

  /** Refuses text after a semicolon where the backend's own driver would not run it. */
  private void requireStackable(List<Tokens> statements, ResultKind expected) throws SQLException {
    boolean script = statements.stream().allMatch(Ddl::handles);
    if (expected == ResultKind.ROWS
        || !(script
            || cluster
                .backend()
                .runsSeveralStatements(statements.get(0), expected == ResultKind.COUNT))) {
      throw SqlState.REFUSED.error(
          "The text holds "
              + statements.size()
              + " statements, and the backend's driver would not run them all here. Send them one"
              + " by one.");
    }
  }
}
