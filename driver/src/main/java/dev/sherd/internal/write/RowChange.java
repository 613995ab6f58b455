package dev.sherd.internal.write;

import dev.sherd.internal.plan.InsertPlan;
import dev.sherd.internal.plan.RowImage;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What became of one row.
 *
 * @param before null if it was inserted
 * @param after null if it was deleted
 */
public record RowChange(@Nullable RowImage before, @Nullable RowImage after) {
  static List<RowChange> inserts(InsertPlan plan, List<InsertPlan.Row> rows) {
    return rows.stream().map(row -> new RowChange(null, plan.image(row))).toList();
  }

  public boolean keeps(Collection<String> columns) throws SQLException {
    return before != null && after != null && before.agreesWith(after, columns);
  }
}
