package dev.sherd.internal.advisor;

import dev.sherd.internal.catalog.ObjectName;

/** One column of one table. */
record Place(ObjectName table, String column) {
  @Override
  public String toString() {
    return table + "." + column;
  }
}
