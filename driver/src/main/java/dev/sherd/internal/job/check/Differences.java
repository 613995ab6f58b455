package dev.sherd.internal.job.check;

import dev.sherd.internal.query.TableScan;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/**
 * Finds what two large collections do not share, in bounded memory. A first pass sums the
 * fingerprints of each slice, and later passes look only at the slices whose sums differ.
 */
final class Differences {
  private static final int SLICES = 4096;
  private static final long MOST_HELD = 100_000;

  private Differences() {}

  /**
   * One member of a collection.
   *
   * @param group equal for members that must be repaired together
   */
  record Item<T>(long group, long fingerprint, T value) {
    private int slice() {
      return Math.floorMod(group, SLICES);
    }
  }

  /** Goes through a collection, the same one each time. */
  @FunctionalInterface
  interface Source<T> {
    void forEach(TableScan.Visitor<Item<T>> visitor) throws SQLException;
  }

  /** Takes some of the differences. It may repair them. */
  @FunctionalInterface
  interface Handler<T> {
    void handle(List<T> missing, List<T> extra) throws SQLException;
  }

  static <T> void find(Source<T> wanted, Source<T> stored, Handler<T> handler) throws SQLException {
    long[] sums = new long[SLICES];
    long[] sizes = new long[SLICES];
    wanted.forEach(
        item -> {
          sums[item.slice()] += item.fingerprint | 1;
          sizes[item.slice()]++;
        });
    stored.forEach(
        item -> {
          sums[item.slice()] -= item.fingerprint | 1;
          sizes[item.slice()]++;
        });
    BitSet slices = new BitSet();
    long held = 0;
    for (int slice = 0; slice < SLICES; slice++) {
      slices.set(slice, sums[slice] != 0);
      held += sums[slice] == 0 ? 0 : sizes[slice];
      if (held > MOST_HELD || (slice == SLICES - 1 && held > 0)) {
        compare(wanted, stored, slices, handler);
        slices.clear();
        held = 0;
      }
    }
  }

  private static <T> void compare(
      Source<T> wanted, Source<T> stored, BitSet slices, Handler<T> handler) throws SQLException {
    Map<Long, Queue<T>> missing = new HashMap<>();
    List<T> extra = new ArrayList<>();
    wanted.forEach(
        item -> {
          if (slices.get(item.slice())) {
            missing.computeIfAbsent(item.fingerprint, each -> new ArrayDeque<>(1)).add(item.value);
          }
        });
    stored.forEach(
        item -> {
          Queue<T> alike = missing.get(item.fingerprint);
          if (slices.get(item.slice()) && (alike == null || alike.poll() == null)) {
            extra.add(item.value);
          }
        });
    handler.handle(missing.values().stream().flatMap(Queue::stream).toList(), extra);
  }
}
