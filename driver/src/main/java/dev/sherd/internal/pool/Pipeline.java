package dev.sherd.internal.pool;

import dev.sherd.internal.plan.text.ShardSql;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * Statements of Sherd's own that travel in the round trip of a connection's next statement. Only a
 * backend whose driver can send several at once is given any.
 */
final class Pipeline {
  private String before = "";
  private String after = "";
  private @Nullable Long answer;

  /** How many results precede that of the statement in flight; negative if it travels alone. */
  private int skipped = -1;

  private boolean asks;

  /** The statements are separated by semicolons, and have no other. */
  void sendFirst(String statements) {
    if (!before.endsWith(statements + "; ")) {
      before += statements + "; ";
    }
  }

  void askAfter(String query) {
    after = "\n; " + query;
  }

  /** Null unless the latest statement had a query after it. */
  @Nullable Long answer() {
    return answer;
  }

  boolean isWaiting() {
    return !before.isEmpty();
  }

  /** Takes what is to be sent first, with a semicolon at its end; empty if there is nothing. */
  String takeFirst() {
    String first = before;
    clear();
    return first;
  }

  void putBack(String first) {
    before = first;
  }

  void clear() {
    before = "";
    after = "";
    answer = null;
  }

  /** The statement with what waits for it. Run it by {@link #query} or {@link #update}. */
  ShardSql around(ShardSql sql) {
    answer = null;
    if (before.isEmpty() && after.isEmpty()) {
      skipped = -1;
      return sql;
    }
    skipped = 0;
    for (int i = before.indexOf(';'); i >= 0; i = before.indexOf(';', i + 1)) {
      skipped++;
    }
    asks = !after.isEmpty();
    String text = before + sql.sql() + after;
    clear();
    return new ShardSql(sql.shard(), text, sql.arguments(), sql.tables(), sql.reusable());
  }

  ResultSet query(PreparedStatement statement) throws SQLException {
    if (skipped < 0) {
      return statement.executeQuery();
    }
    execute(statement);
    ResultSet rows = statement.getResultSet();
    readAnswer(statement);
    return rows;
  }

  long update(PreparedStatement statement) throws SQLException {
    if (skipped < 0) {
      return statement.executeLargeUpdate();
    }
    execute(statement);
    long count = statement.getLargeUpdateCount();
    readAnswer(statement);
    return count;
  }

  private void execute(PreparedStatement statement) throws SQLException {
    statement.execute();
    for (int i = 0; i < skipped; i++) {
      statement.getMoreResults();
    }
  }

  private void readAnswer(PreparedStatement statement) throws SQLException {
    if (asks && statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)) {
      try (ResultSet row = statement.getResultSet()) {
        answer = row.next() ? row.getLong(1) : null;
      }
    }
  }
}
