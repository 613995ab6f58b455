package dev.sherd.internal.catalog;

import dev.sherd.keygen.KeyOrder;
import java.util.UUID;

/**
 * A source of keys: a named sequence, or the one behind an identity column.
 *
 * @param counter the name of its stored counter, which is never reused
 * @param cache the most counters that a JVM leases at once
 */
public record Sequence(ObjectName name, String counter, KeyOrder order, int cache)
    implements Entry {
  public static final int DEFAULT_CACHE = 16_384;

  public static String newCounter() {
    return UUID.randomUUID().toString();
  }
}
