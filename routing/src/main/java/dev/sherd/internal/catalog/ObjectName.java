package dev.sherd.internal.catalog;

import dev.sherd.internal.sql.Syntax;

/**
 * The name of a table, view or sequence, as the backend stores it.
 *
 * @param schema empty where the backend has one schema for each database
 */
public record ObjectName(String schema, String name) {
  public ObjectName sibling(String other) {
    return new ObjectName(schema, other);
  }

  public String quoted(Syntax syntax) {
    return (schema.isEmpty() ? "" : syntax.quoteName(schema) + ".") + syntax.quoteName(name);
  }

  /** The form in which names that the backend calls equal are equal. */
  public ObjectName key(Syntax syntax) {
    return new ObjectName(schema, syntax.tableKey(name));
  }

  @Override
  public String toString() {
    return name;
  }
}
