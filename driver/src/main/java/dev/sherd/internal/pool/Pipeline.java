package dev.sherd.internal.pool;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Statements of Sherd's own that travel in the round trip of a connection's next statement. Only a
 * backend whose driver can send several at once is given any.
 */
final class Pipeline {
  /** A RELEASE SAVEPOINT, which can wait for ever: without it, savepoints only nest deeper. */
  private String release = "";

  /** The COMMIT or ROLLBACK of a transaction that is over, but still open on the server. */
  private String ending = "";

  private String before = "";
  private List<String> after = List.of();

  /** The text that {@link #around} has made. What it carries waits until that is really sent. */
  private String carrier = "";

  private Map<String, long[]> answers = Map.of();

  /** How many results precede that of the statement in flight; negative if it travels alone. */
  private int skipped = -1;

  /** The queries that follow the statement in flight. */
  private List<String> asked = List.of();

  /** The statements are separated by semicolons, and have no other. */
  void sendFirst(String statements) {
    if (!before.endsWith(statements + "; ")) {
      before += statements + "; ";
    }
  }

  void endLater(String statement) {
    clear();
    ending = statement + "; ";
  }

  boolean owesEnding() {
    return !ending.isEmpty();
  }

  /** The driver takes the old transaction for the new one, and so will not begin that itself. */
  void beginAfterEnding(String beginning) {
    before = beginning + "; " + before;
  }

  void releaseLater(String statement) {
    release = statement + "; ";
  }

  /** A statement is about to end an earlier savepoint, and so that one too. */
  void dropRelease() {
    release = "";
  }

  void askAfter(String query) {
    after = Stream.concat(after.stream(), Stream.of(query)).distinct().toList();
  }

  /** Null unless the latest statement had this query after it. */
  long @Nullable [] answer(String query) {
    return answers.get(query);
  }

  boolean isWaiting() {
    return !before.isEmpty() || !release.isEmpty() || owesEnding();
  }

  /** Takes what is to be sent first, with a semicolon at its end; empty if there is nothing. */
  String takeFirst() {
    String first = first();
    ending = "";
    clear();
    return first;
  }

  private String first() {
    return (owesEnding() ? ending : release) + before;
  }

  void putBack(String first) {
    before = first;
  }

  /** Drops all but an ending that is owed. */
  void clear() {
    carrier = "";
    release = "";
    before = "";
    after = List.of();
    answers = Map.of();
  }

  /** The statement with what waits for it. Run it by {@link #query} or {@link #update}. */
  ShardSql around(ShardSql sql) {
    answers = Map.of();
    if (!isWaiting() && after.isEmpty()) {
      skipped = -1;
      return sql;
    }
    asked = after;
    String first = first();
    skipped = 0;
    for (int i = first.indexOf(';'); i >= 0; i = first.indexOf(';', i + 1)) {
      skipped++;
    }
    carrier = first + sql.sql() + (asked.isEmpty() ? "" : "\n; " + String.join("; ", asked));
    after = List.of();
    return new ShardSql(sql.shard(), carrier, sql.arguments(), sql.tables(), sql.reusable());
  }

  boolean carries(ShardSql sql) {
    return skipped >= 0 && carrier.equals(sql.sql());
  }

  ResultSet query(PreparedStatement statement) throws SQLException {
    if (skipped < 0) {
      return statement.executeQuery();
    }
    execute(statement);
    ResultSet rows = statement.getResultSet();
    readAnswers(statement);
    return rows;
  }

  long update(PreparedStatement statement) throws SQLException {
    if (skipped < 0) {
      return statement.executeLargeUpdate();
    }
    execute(statement);
    long count = statement.getLargeUpdateCount();
    readAnswers(statement);
    return count;
  }

  /** Returns whether the statement's own result has rows. */
  boolean execute(PreparedStatement statement) throws SQLException {
    ending = "";
    clear();
    boolean rows = statement.execute();
    for (int i = 0; i < skipped; i++) {
      rows = statement.getMoreResults();
    }
    return rows;
  }

  private void readAnswers(PreparedStatement statement) throws SQLException {
    answers = asked.isEmpty() ? Map.of() : new HashMap<>();
    for (String query : asked) {
      if (statement.getMoreResults(Statement.KEEP_CURRENT_RESULT)) {
        try (ResultSet row = statement.getResultSet()) {
          if (row.next()) {
            answers.put(query, Jdbc.numbers(row));
          }
        }
      }
    }
  }
}
