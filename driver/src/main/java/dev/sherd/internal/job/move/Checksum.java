package dev.sherd.internal.job.move;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;

/** The number of some rows and a sum of their hashes, which does not depend on their order. */
final class Checksum {
  private long rows;
  private long sum;

  /** The values must have been fetched. */
  void add(List<RowImage> images, List<String> columns) {
    for (RowImage image : images) {
      rows++;
      sum += image.exactFingerprint(columns);
    }
  }

  long rows() {
    return rows;
  }

  void requireSameAs(Checksum copy, Table table) throws SQLException {
    if (rows != copy.rows || sum != copy.sum) {
      throw SqlState.BAD_VALUE.error(
          "The copy of "
              + rows
              + " rows of "
              + table.name()
              + (rows == copy.rows ? " has other values" : " has " + copy.rows + " rows")
              + ", so they stay where they are. Has a program written the shards without Sherd?");
    }
  }
}
