package dev.sherd.internal.catalog;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Keys that fall in a chosen bucket. Their sequence steps by {@link #BLOCK}, and each of its values
 * stands for the block that it begins, of which one key is used.
 */
public final class ColocatedKeys {
  /** So many that about one block in nine million has no key for a given bucket. */
  public static final long BLOCK = 16L * Ring.BUCKETS;

  /** The last block ends below 2^53, so JavaScript's numbers hold every key. */
  public static final long LAST_BLOCK = (1L << 53) - BLOCK;

  /** Gives the start of a block that no one else gets. */
  @FunctionalInterface
  public interface Blocks {
    long next() throws SQLException;
  }

  private ColocatedKeys() {}

  public static long inBucket(int bucket, Blocks blocks) throws SQLException {
    while (true) {
      long start = blocks.next();
      for (long key = start; key < start + BLOCK; key++) {
        if (Ring.bucketOf(Murmur3.token(key)) == bucket) {
          return key;
        }
      }
    }
  }

  /**
   * The columns whose hash a new row's key should share, best first: its distribution key or, if
   * the key distributes the row, each foreign key to another hashed table.
   */
  public static List<List<String>> homes(Table table, String key, Catalog catalog) {
    Distribution distribution = table.distribution();
    if (distribution.kind() != Distribution.Kind.HASH) {
      return List.of();
    }
    if (!distribution.columns().contains(key)) {
      return List.of(distribution.columns());
    }
    List<List<String>> homes = new ArrayList<>();
    for (ForeignKey foreign : table.foreignKeys()) {
      Table parent = catalog.table(foreign.parent());
      if (parent != null
          && parent.id() != table.id()
          && parent.distribution().kind() == Distribution.Kind.HASH) {
        List<String> hashed = parent.distribution().columns();
        homes.add(
            foreign.parentColumns().containsAll(hashed)
                ? hashed.stream()
                    .map(name -> foreign.columns().get(foreign.parentColumns().indexOf(name)))
                    .toList()
                : foreign.columns());
      }
    }
    return homes;
  }
}
