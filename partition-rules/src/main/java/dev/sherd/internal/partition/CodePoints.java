package dev.sherd.internal.partition;

/** The order of binary collations, which {@link String#compareTo} breaks for surrogate pairs. */
public final class CodePoints {
  private CodePoints() {}

  public static int compare(String a, String b) {
    int shared = Math.min(a.length(), b.length());
    for (int i = 0; i < shared; i++) {
      char x = a.charAt(i);
      char y = b.charAt(i);
      if (x != y) {
        boolean xIsSurrogate = Character.isSurrogate(x);
        return xIsSurrogate == Character.isSurrogate(y) ? x - y : xIsSurrogate ? 1 : -1;
      }
    }
    return a.length() - b.length();
  }
}
