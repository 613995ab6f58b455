package dev.sherd.internal.query.cursor;

import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.sql.Argument;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * A SQLite shard's result, whose first rows were copied on another thread. SQLite adds a group up
 * only when its row is asked for, so the shards would otherwise do much of their work one after
 * another.
 */
public final class ReadAheadRows extends ForwardingRows {
  private final ShardRows rest;
  private final int width;
  private final Queue<Argument.Fetched[]> ahead = new ArrayDeque<>();
  private Argument.Fetched @Nullable [] row;
  private boolean more = true;

  /** Saved for the session's thread, which alone may tell the transaction of it. */
  private @Nullable SQLException failure;

  private ReadAheadRows(ShardRows rest) throws SQLException {
    super(rest);
    this.rest = rest;
    this.width = rest.width();
  }

  /** The rows can only be fetched: no result set holds them. */
  public static List<ReadAheadRows> of(List<ShardRows> inputs, Workers workers)
      throws SQLException {
    List<ReadAheadRows> all = new ArrayList<>();
    for (ShardRows input : inputs) {
      all.add(new ReadAheadRows(input));
    }
    workers.runAll(all.size(), i -> all.get(i).read(Fetch.STREAM.fetchSize() / all.size()));
    for (ReadAheadRows input : all) {
      if (input.failure != null) {
        throw input.rest.failed(input.failure);
      }
    }
    return all;
  }

  private void read(int most) {
    try {
      while (more && ahead.size() < most) {
        more = rest.physical().next();
        if (more) {
          ahead.add(rest.fetchRow());
        }
      }
    } catch (SQLException e) {
      failure = e;
    }
  }

  @Override
  public boolean next() throws SQLException {
    row = ahead.poll();
    return row != null || (more && rest.next());
  }

  @Override
  public Argument.Fetched fetch(int column) throws SQLException {
    return row == null ? rest.fetch(column) : row[column - 1];
  }

  @Override
  public ResultSet holder(int column) {
    throw new UnsupportedOperationException();
  }

  @Override
  public int width() {
    return width;
  }
}
