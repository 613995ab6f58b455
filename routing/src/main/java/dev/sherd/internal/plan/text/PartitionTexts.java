package dev.sherd.internal.plan.text;

import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.sql.Limits;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Caches a statement's text for each single partition. It uses open addressing, so a look-up
 * allocates no key and touches little memory. Readers take no lock.
 */
public final class PartitionTexts {
  /** Slots for each text, so that few look-ups need a second probe. */
  private static final int FEWEST_SLOTS = 4;

  private volatile @Nullable Text[] slots = new Text[FEWEST_SLOTS];
  private int size;

  /**
   * A template with no slot, and the physical tables that it names.
   *
   * @param number with the value, the two parts of the partition's id
   */
  public record Text(long number, @Nullable String value, Template sql, List<String> tables) {}

  public @Nullable Text get(long number, @Nullable String value) {
    @Nullable Text[] table = slots;
    for (int slot = home(table, number, value); ; slot = (slot + 1) & (table.length - 1)) {
      Text there = table[slot];
      if (there == null || (there.number == number && Objects.equals(there.value, value))) {
        return there;
      }
    }
  }

  public synchronized void add(Text text) {
    if (size > Limits.LIVE_PARTITIONS) {
      size = 0;
      slots = new Text[FEWEST_SLOTS];
    }
    if (FEWEST_SLOTS * ++size > slots.length) {
      @Nullable Text[] larger = new Text[2 * slots.length];
      for (Text old : slots) {
        if (old != null) {
          put(larger, old);
        }
      }
      slots = larger;
    }
    put(slots, text);
  }

  private static void put(@Nullable Text[] table, Text text) {
    int slot = home(table, text.number, text.value);
    while (table[slot] != null) {
      slot = (slot + 1) & (table.length - 1);
    }
    table[slot] = text;
  }

  private static int home(@Nullable Text[] table, long number, @Nullable String value) {
    return Partitions.spread(number + Objects.hashCode(value)) & (table.length - 1);
  }
}
