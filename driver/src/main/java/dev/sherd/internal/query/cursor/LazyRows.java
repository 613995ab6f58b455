package dev.sherd.internal.query.cursor;

import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Several queries' results one after another. Each is sent when the one before has run out. */
public final class LazyRows extends ConcatRows {
  private final StatementContext execution;
  private final Queue<ShardSql> unsent;
  private final Sender sender;
  private final Runnable onClose;
  private @Nullable SQLException failure;
  private boolean closed;

  /** Sends one query. */
  @FunctionalInterface
  public interface Sender {
    Rows send(ShardSql sql) throws SQLException;
  }

  public LazyRows(
      StatementContext execution, List<ShardSql> statements, Sender sender, Runnable onClose)
      throws SQLException {
    super(List.of(first(statements, sender, onClose)));
    this.onClose = onClose;
    this.execution = execution;
    this.unsent = new ArrayDeque<>(statements.subList(1, statements.size()));
    this.sender = sender;
    // The queries must not see what the connection writes while this result is being read.
    execution.session().beforeNextUse(() -> send(Integer.MAX_VALUE));
  }

  private static Rows first(List<ShardSql> statements, Sender sender, Runnable onFailure)
      throws SQLException {
    try {
      return sender.send(statements.get(0));
    } catch (SQLException | RuntimeException e) {
      onFailure.run();
      throw e;
    }
  }

  /** A failure is kept until the reader gets to the rows that are missing. */
  private void send(int most) {
    try {
      for (int sent = 0; sent < most && !unsent.isEmpty(); sent++) {
        inputs.add(sender.send(unsent.remove()));
      }
    } catch (SQLException e) {
      failure = execution.transactions().failed(e);
      unsent.clear();
    }
  }

  @Override
  boolean addInput() throws SQLException {
    boolean more = !unsent.isEmpty();
    send(1);
    if (failure != null) {
      throw failure;
    }
    return more;
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      unsent.clear();
      super.close();
      onClose.run();
    }
  }
}
