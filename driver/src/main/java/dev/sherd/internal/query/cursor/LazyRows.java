package dev.sherd.internal.query.cursor;

import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Several shards' results one after another, each asked for only when the one before has run out.
 */
public final class LazyRows extends ForwardingRows {
  private final StatementContext execution;
  private final Queue<ShardSql> unsent;
  private final int hidden;
  private final List<ShardRows> parts = new ArrayList<>();
  private int at;
  private @Nullable SQLException failure;

  public LazyRows(StatementContext execution, List<ShardSql> statements, int hidden)
      throws SQLException {
    this.execution = execution;
    this.unsent = new ArrayDeque<>(statements);
    this.hidden = hidden;
    send();
    execution.session().beforeNextUse(this::sendAll);
  }

  private void send() throws SQLException {
    ShardSql sql = unsent.remove();
    ShardRows part =
        execution
            .shards()
            .query(
                execution.connection(sql.shard(), execution.readAccess()),
                sql,
                ShardExecutor.Fetch.ALL);
    part.hideLast(hidden);
    parts.add(part);
  }

  /** The query must not see what the connection writes while its result is being read. */
  private void sendAll() {
    try {
      while (!unsent.isEmpty()) {
        send();
      }
    } catch (SQLException e) {
      failure = execution.shards().failedLater(e);
      unsent.clear();
    }
  }

  @Override
  protected Rows current() {
    return parts.get(at);
  }

  @Override
  public boolean next() throws SQLException {
    while (!current().next()) {
      if (at == parts.size() - 1 && !sendNext()) {
        return false;
      }
      at++;
    }
    return true;
  }

  private boolean sendNext() throws SQLException {

    try {
      if (failure != null) {
        throw failure;
      }
      if (!unsent.isEmpty()) {
        send();
      }
      return at < parts.size() - 1;
    } catch (SQLException e) {
      throw e.equals(failure) ? e : execution.shards().failedLater(e);
    }
  }

  @Override
  public void close() {
    unsent.clear();
    Rows.closeAll(parts);
  }
}
