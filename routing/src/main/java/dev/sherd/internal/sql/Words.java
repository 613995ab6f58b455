package dev.sherd.internal.sql;

import java.util.Arrays;
import java.util.Set;

/** Reads a list of keywords or names that white space separates. */
public final class Words {
  private Words() {}

  public static Set<String> of(String separatedBySpace) {
    return Set.copyOf(Arrays.asList(separatedBySpace.strip().split("\\s+", -1)));
  }
}
