package dev.sherd.internal.partition;

import org.jspecify.annotations.Nullable;

/**
 * A partition's value: a number (20260328 for a day) or a text. Numbers sort before texts, and
 * texts by code point.
 */
public record PartitionId(long number, @Nullable String text) implements Comparable<PartitionId> {
  public static PartitionId of(long number) {
    return new PartitionId(number, null);
  }

  public static PartitionId of(String text) {
    return new PartitionId(0, text);
  }

  /** Reads what {@link #stored} wrote. */
  public static PartitionId fromStored(String stored) {
    return stored.startsWith("'") ? of(stored.substring(1)) : of(Long.parseLong(stored));
  }

  /** The form kept in the catalog. */
  public String stored() {
    return text == null ? Long.toString(number) : "'" + text;
  }

  @Override
  public int compareTo(PartitionId other) {
    if (text == null) {
      return other.text == null ? Long.compare(number, other.number) : -1;
    }
    return other.text == null ? 1 : CodePoints.compare(text, other.text);
  }

  @Override
  public String toString() {
    return text == null ? Long.toString(number) : text;
  }
}
