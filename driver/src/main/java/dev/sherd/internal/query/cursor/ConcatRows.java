package dev.sherd.internal.query.cursor;

import dev.sherd.internal.exec.Rows;
import java.sql.SQLException;
import java.util.List;

/** Several results, one after another. */
public final class ConcatRows extends ForwardingRows {
  private final List<? extends Rows> parts;
  private int at;

  public ConcatRows(List<? extends Rows> parts) {
    this.parts = parts;
  }

  @Override
  protected Rows current() {
    return parts.get(at);
  }

  @Override
  public boolean next() throws SQLException {
    while (!current().next()) {
      if (at == parts.size() - 1) {
        return false;
      }
      at++;
    }
    return true;
  }

  @Override
  public void close() {
    Rows.closeAll(parts);
  }
}
