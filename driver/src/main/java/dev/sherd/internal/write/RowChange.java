package dev.sherd.internal.write;

import dev.sherd.internal.plan.RowImage;
import java.sql.SQLException;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * What became of one row.
 *
 * @param before null if it was inserted
 * @param after null if it was deleted
 */
public record RowChange(@Nullable RowImage before, @Nullable RowImage after) {
  /** Whether it is an update that leaves these columns as they were. */
  public boolean keeps(Collection<String> columns) throws SQLException {
    return before != null && after != null && before.agreesWith(after, columns);
  }
}
