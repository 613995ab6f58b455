package dev.sherd.internal.transaction;

import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** What BEGIN or SET TRANSACTION asked for. Each part is null where the session's holds. */
public record TransactionOptions(
    @Nullable Isolation isolation, @Nullable Boolean readOnly, @Nullable Boolean deferrable) {
  public static final TransactionOptions NONE = new TransactionOptions(null, null, null);

  public static TransactionOptions of(Isolation isolation) {
    return new TransactionOptions(isolation, null, null);
  }

  public boolean isEmpty() {
    return isolation == null && readOnly == null && deferrable == null;
  }

  /** These, overridden by later ones. */
  public TransactionOptions and(TransactionOptions later) {
    return new TransactionOptions(
        later.isolation == null ? isolation : later.isolation,
        later.readOnly == null ? readOnly : later.readOnly,
        later.deferrable == null ? deferrable : later.deferrable);
  }

  /** The statement that gives a shard's transaction these options. */
  public String sql() {
    StringJoiner modes = new StringJoiner(", ", "SET TRANSACTION ", "");
    if (isolation != null) {
      modes.add("ISOLATION LEVEL " + isolation.sql());
    }
    if (readOnly != null) {
      modes.add(readOnly ? "READ ONLY" : "READ WRITE");
    }
    if (deferrable != null) {
      modes.add(deferrable ? "DEFERRABLE" : "NOT DEFERRABLE");
    }
    return modes.toString();
  }
}
