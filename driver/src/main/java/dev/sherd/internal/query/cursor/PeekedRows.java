package dev.sherd.internal.query.cursor;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.exec.Rows;
import java.sql.SQLException;

/** Rows of which it is known from the start whether there are any. */
public final class PeekedRows extends ForwardingRows {
  private final boolean any;
  private boolean started;

  public PeekedRows(Rows inner) throws SQLException {
    super(inner);
    try {
      this.any = inner.next();
    } catch (SQLException | RuntimeException e) {
      Jdbc.discard(inner);
      throw e;
    }
  }

  public boolean hasAny() {
    return any;
  }

  @Override
  public boolean next() throws SQLException {
    boolean first = !started;
    started = true;
    return any && (first || current.next());
  }
}
