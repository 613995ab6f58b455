package dev.sherd.internal.transaction.deadlock;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The rows that this JVM's transactions are known to hold, and the one that each is asking for.
 * InnoDB ends a deadlock at once, and applications count on that, but it shows its waits only every
 * 100 ms. A statement that names a row by its primary key tells as much before it is sent.
 */
public final class RowLocks {
  private final Map<Row, Owner> holders = new ConcurrentHashMap<>();

  /** A row, by its table's id and the stored value of its primary key. */
  public record Row(long table, Object key, int shard) {}

  /** One transaction's part. One thread uses it at a time. */
  public final class Owner {
    private final List<Row> held = new ArrayList<>();
    private volatile @Nullable Row wanted;

    /** Call it before the statement that locks the row. False if that would deadlock. */
    public boolean request(Row row) {
      if (held.isEmpty()) {
        return true;
      }
      wanted = row;
      if (!closesCycle(row)) {
        return true;
      }
      // Two that close it at the same moment must not both give way.
      synchronized (RowLocks.this) {
        wanted = closesCycle(row) ? null : row;
        return wanted != null;
      }
    }

    /** A cycle within one shard is left to its server. */
    private boolean closesCycle(Row row) {
      boolean crosses = false;
      Row next = row;
      for (int steps = holders.size(); next != null && steps > 0; steps--) {
        Owner holder = holders.get(next);
        crosses |= next.shard != row.shard;
        if (holder == null || holder.equals(this)) {
          return holder != null && crosses;
        }
        next = holder.wanted;
      }
      return false;
    }

    /** Call it after that statement, however it has ended. */
    public void finish(Row row, boolean locked) {
      wanted = null;
      if (locked && !equals(holders.put(row, this))) {
        held.add(row);
      }
    }

    /** Call it before the locks may be released. */
    public void release() {
      held.forEach(row -> holders.remove(row, this));
      held.clear();
    }
  }

  public Owner newOwner() {
    return new Owner();
  }
}
