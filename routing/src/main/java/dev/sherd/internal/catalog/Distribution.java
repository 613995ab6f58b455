package dev.sherd.internal.catalog;

import java.util.List;

/**
 * Which shards hold a table's rows.
 *
 * @param columns the hash key; empty for the other kinds
 */
public record Distribution(Kind kind, List<String> columns) {
  public static final Distribution SINGLE = new Distribution(Kind.SINGLE, List.of());
  public static final Distribution BROADCAST = new Distribution(Kind.BROADCAST, List.of());

  /** The word after DISTRIBUTED BY. */
  public enum Kind {
    HASH,
    BROADCAST,
    SINGLE
  }

  public static Distribution hash(List<String> columns) {
    return new Distribution(Kind.HASH, List.copyOf(columns));
  }

  @Override
  public String toString() {
    return kind == Kind.HASH ? "HASH(" + String.join(", ", columns) + ")" : kind.name();
  }
}
