package dev.sherd.internal.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Makes names for the constraints and indexes that a statement leaves unnamed. */
public final class DefaultNames {
  private static final int LONGEST_STEM = 54;

  private DefaultNames() {}

  /** A name such as {@code table_column_suffix}, with a number after it if that is taken. */
  public static String derive(
      String table, List<String> columns, String suffix, Set<String> taken) {
    String name =
        shorten(table + columns.stream().map(column -> "_" + column).collect(Collectors.joining()))
            + "_"
            + suffix;
    return IntStream.iterate(0, n -> n + 1)
        .mapToObj(n -> n == 0 ? name : name + n)
        .filter(each -> !taken.contains(each))
        .findFirst()
        .orElseThrow();
  }

  /** Leaves room for a suffix within the longest name that every backend allows. */
  public static String shorten(String stem) {
    boolean fits = stem.getBytes(UTF_8).length <= LONGEST_STEM;
    return fits
        ? stem
        : stem.replaceAll("[^\\x00-\\x7f]", "")
                .concat("_".repeat(LONGEST_STEM))
                .substring(0, LONGEST_STEM - 9)
            + "_"
            + Integer.toHexString(stem.hashCode());
  }
}
