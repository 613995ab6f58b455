package dev.sherd.internal.cluster;

import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;

/** The statement relied on something that has since changed. It starts again if it can. */
public final class StaleView extends SQLException {
  private static final long serialVersionUID = 1;

  public StaleView() {
    this("The schema or the partitions kept changing while the statement ran.");
  }

  public StaleView(String message) {
    super(message, SqlState.ROLLED_BACK.code());
  }
}
