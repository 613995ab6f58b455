package dev.sherd.internal.exec;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;

/** The named locks on shard 0 that stand for MariaDB's and MySQL's locks of distributed tables. */
public record NamedTableLocks(StatementContext execution) {
  private static final String NAME = "CONCAT('sherd:', SHA2(CONCAT(DATABASE(), ':', ?), 224))";
  private static final int LOCK_WAIT_TIMEOUT = 1205;

  /** Waits until no other connection holds the table. */
  void await(Table table) throws SQLException {
    if (!ask("GET_LOCK(" + NAME + ", 0)", table)) {
      // The holder may since have taken a weaker lock.
      execution.freshness().reliesOn(0);
      execution.freshness().checkAbsences();
      take(table);
    }
    release(table);
  }

  public void take(Table table) throws SQLException {
    if (!ask("GET_LOCK(" + NAME + ", @@lock_wait_timeout)", table)) {
      throw SqlState.exception(
          "Lock wait timeout exceeded. Another connection has locked " + table.name() + ".",
          "HY000",
          LOCK_WAIT_TIMEOUT,
          null);
    }
  }

  /** Returns whether this connection held it. */
  public boolean release(Table table) throws SQLException {
    return ask("RELEASE_LOCK(" + NAME + ")", table);
  }

  public boolean holds(Table table) throws SQLException {
    return ask("IS_USED_LOCK(" + NAME + ") = CONNECTION_ID()", table);
  }

  private boolean ask(String expression, Table table) throws SQLException {
    ShardSql sql =
        new ShardSql(
            0, "SELECT " + expression, List.of(Argument.Bound.of(table.id())), List.of(), false);
    try (ShardRows rows =
        execution.shards().query(execution.session().peek(0), sql, ShardExecutor.Fetch.ALL)) {
      return rows.next() && rows.physical().getBoolean(1);
    }
  }
}
