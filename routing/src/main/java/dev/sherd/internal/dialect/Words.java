package dev.sherd.internal.dialect;

import java.util.Arrays;
import java.util.Set;

/** Reads the lists of names that dialects keep. */
public final class Words {
  private Words() {}

  public static Set<String> of(String separatedBySpace) {
    return Set.copyOf(Arrays.asList(separatedBySpace.strip().split("\\s+", -1)));
  }
}
