package dev.sherd.internal.job;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.query.TableScan;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.List;

/** The number of some rows and the sum of their hashes, which does not depend on their order. */
public final class Checksum {
  private long rows;
  private long sum;

  public void add(long hash) {
    rows++;
    sum += hash;
  }

  /** Adds these columns of each chunk of rows. Their values must have been fetched. */
  public TableScan.Visitor<List<RowImage>> adding(List<String> columns) {
    return chunk -> chunk.forEach(row -> add(row.exactFingerprint(columns)));
  }

  public long rows() {
    return rows;
  }

  public boolean matches(Checksum other) {
    return rows == other.rows && sum == other.sum;
  }

  /** Stops a move whose copy of a table differs from these rows. */
  public void requireSameAs(Checksum copy, Table table) throws SQLException {
    if (!matches(copy)) {
      String difference = rows == copy.rows ? "other values" : copy.rows + " rows";
      throw SqlState.BAD_VALUE.error(
          "The copy of "
              + rows
              + " rows of "
              + table.name()
              + " has "
              + difference
              + ", so they stay where they are. Has a program written the shards without Sherd?");
    }
  }
}
