package dev.sherd.internal.exec;

import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;

/** The statement was routed by a catalog or partitions that have since changed. It starts again. */
final class StaleView extends SQLException {
  private static final long serialVersionUID = 1;

  StaleView() {
    super(
        "The schema or the partitions kept changing while the statement ran.",
        SqlState.ROLLED_BACK.code());
  }
}
