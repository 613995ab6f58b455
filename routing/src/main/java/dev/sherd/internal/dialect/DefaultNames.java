package dev.sherd.internal.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Makes names for the constraints and indexes that a statement leaves unnamed. */
public final class DefaultNames {
  private static final int LONGEST_NAME = 63;
  private static final int LONGEST_STEM = 54;

  private DefaultNames() {}

  /** A name such as {@code table_column_suffix}, with a number after it if that is taken. */
  public static String derive(
      String table, List<String> columns, String suffix, Set<String> taken) {
    return IntStream.iterate(0, n -> n + 1)
        .mapToObj(n -> join(table, String.join("_", columns), n == 0 ? suffix : suffix + n))
        .filter(each -> !taken.contains(each))
        .findFirst()
        .orElseThrow();
  }

  /** As PostgreSQL does, it shortens the longer of the first two parts until the name fits. */
  private static String join(String table, String columns, String suffix) {
    String name = table + (columns.isEmpty() ? "" : "_" + columns) + "_" + suffix;
    if (name.getBytes(UTF_8).length <= LONGEST_NAME) {
      return name;
    }
    return table.getBytes(UTF_8).length > columns.getBytes(UTF_8).length
        ? join(withoutLast(table), columns, suffix)
        : join(table, withoutLast(columns), suffix);
  }

  private static String withoutLast(String text) {
    return text.substring(0, text.offsetByCodePoints(text.length(), -1));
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
