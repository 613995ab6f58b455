package dev.sherd.internal.catalog;

import dev.sherd.keygen.KeyOrder;
import dev.sherd.keygen.Ordered;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A source of keys: a named sequence, or the one behind an identity column.
 *
 * @param counter the name of its stored counter, which is never reused
 * @param cache the most counters that a JVM leases at once
 * @param origin where a RESTART begins, if that is not the start of its present order
 * @param colocated whether it gives the blocks of {@link ColocatedKeys}
 */
public record Sequence(
    ObjectName name,
    String counter,
    KeyOrder order,
    int cache,
    @Nullable Long origin,
    boolean colocated)
    implements Entry {
  public static final int DEFAULT_CACHE = 16_384;

  public Sequence(ObjectName name, String counter, KeyOrder order, int cache) {
    this(name, counter, order, cache, null, false);
  }

  /** The same sequence, from its beginning. */
  public Sequence restarted() {
    return new Sequence(
        name,
        newCounter(),
        origin != null && order instanceof Ordered ordered
            ? new Ordered(origin, ordered.increment(), ordered.limit())
            : order,
        cache,
        null,
        colocated);
  }

  public static String newCounter() {
    return UUID.randomUUID().toString();
  }
}
