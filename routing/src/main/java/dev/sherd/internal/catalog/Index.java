package dev.sherd.internal.catalog;

import java.util.List;

/**
 * An index, or a primary or unique key.
 *
 * @param name empty if the backend keeps none that a statement could use
 * @param columns the plain columns among its parts
 * @param exact false for a unique one under which equal values of those columns need not conflict,
 *     or not at once
 */
public record Index(String name, Kind kind, List<String> columns, boolean exact) {
  /** What an index enforces. */
  public enum Kind {
    PRIMARY,
    UNIQUE,
    PLAIN
  }

  public Index(String name, Kind kind, List<String> columns) {
    this(name, kind, columns, true);
  }

  public boolean unique() {
    return kind != Kind.PLAIN;
  }
}
