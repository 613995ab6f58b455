package dev.sherd.internal.cluster;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;

/** The statement relied on something that has since changed. It starts again if it can. */
public final class StaleView extends SQLException {
  private static final long serialVersionUID = 1;

  private final boolean awaitsMove;

  /** For a write to rows that are just changing their place. */
  public static StaleView frozen(Table table) {
    return new StaleView(
        "Rows of " + table.name() + " are being moved, and take no writes for a moment.", true);
  }

  /** Whether starting again is of no use before the catalog has changed. */
  public boolean awaitsMove() {
    return awaitsMove;
  }

  public StaleView() {
    this("The schema or the partitions kept changing while the statement ran.");
  }

  public StaleView(String message) {
    this(message, false);
  }

  private StaleView(String message, boolean awaitsMove) {
    super(message, SqlState.ROLLED_BACK.code());
    this.awaitsMove = awaitsMove;
  }
}
