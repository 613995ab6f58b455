package dev.sherd.internal.error;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;

/** The statement relied on something that has since changed. It starts again if it can. */
public final class StaleCatalogException extends SQLException implements Classified {
  private static final long serialVersionUID = 1;

  private final boolean awaitsMove;

  /** For a write to rows that are just changing their place. */
  public static StaleCatalogException frozen(Table table) {
    return new StaleCatalogException(
        "Rows of " + table.name() + " are being moved, and take no writes for a moment.", true);
  }

  public StaleCatalogException() {
    this("The schema or the partitions kept changing while the statement ran.");
  }

  public StaleCatalogException(String message) {
    this(message, false);
  }

  private StaleCatalogException(String message, boolean awaitsMove) {
    super(message, SqlState.ROLLED_BACK.code());
    this.awaitsMove = awaitsMove;
  }

  /** Whether starting again is of no use before the move has changed the catalog. */
  public boolean awaitsMove() {
    return awaitsMove;
  }

  @Override
  public Failure failure() {
    return new Failure(FailureKind.STALE_CATALOG, Failure.OWN);
  }
}
