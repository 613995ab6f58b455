package dev.sherd.internal.catalog;

import java.util.List;

/**
 * An index, or a primary or unique key.
 *
 * @param name empty if the backend keeps none that a statement could use
 * @param columns the plain columns among its parts
 */
public record Index(String name, Kind kind, List<String> columns) {
  /** What an index enforces. */
  public enum Kind {
    PRIMARY,
    UNIQUE,
    PLAIN
  }
}
