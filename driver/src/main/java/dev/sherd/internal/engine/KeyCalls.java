package dev.sherd.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.SherdFunction;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.List;

/** Takes keys from sequences outside any statement, so that no shard joins the transaction. */
public record KeyCalls(Engine engine) {
  public long nextValue(String sequence) throws SQLException {
    return takeKey(
        execution ->
            (Long)
                requireNonNull(
                    execution
                        .values()
                        .call(
                            SherdFunction.NEXT_VALUE,
                            execution.namespace().sequence(name(sequence)),
                            List.of())));
  }

  /** See {@code SherdConnection.nextColocated}. */
  public long nextColocated(String sequence, String table, String column, Object value)
      throws SQLException {
    return takeKey(
        execution -> {
          Sequence source = execution.namespace().sequence(name(sequence));
          if (!source.colocated()) {
            throw SqlState.BAD_DEFINITION.error(
                "The sequence " + sequence + " was not created COLOCATED.");
          }
          Column home =
              execution.namespace().listed(name(table)) instanceof Table known
                  ? known.find(name(column).get(0), execution.syntax())
                  : null;
          if (home == null) {
            throw SqlState.UNKNOWN_TABLE.error(
                "No table " + table + " of Sherd's has a column " + column + ".");
          }
          Object key =
              execution.dialect().valueType(home).stored(Argument.Bound.of(value), execution);
          return execution.nextKeyIn(Ring.bucketOf(KeyTokens.of(key)), source);
        });
  }

  private List<String> name(String text) throws SQLException {
    TokenReader in =
        new TokenReader(Tokens.of(text, engine.session().cluster().dialect().syntax()));
    List<String> name = in.qualifiedName();
    in.expectEnd();
    return name;
  }

  private long takeKey(SqlEngine.Attempt<Long> work) throws SQLException {
    StatementControl control = new StatementControl();
    engine.begin(control);
    try {
      return engine.attempt(control, work);
    } finally {
      control.end();
    }
  }
}
