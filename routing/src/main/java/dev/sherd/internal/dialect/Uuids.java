package dev.sherd.internal.dialect;

import java.util.regex.Pattern;

/** Recognises UUIDs in text. */
public final class Uuids {
  private static final Pattern CANONICAL =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private Uuids() {}

  /** Whether the text is 32 hexadecimal digits in groups of 8, 4, 4, 4 and 12. */
  public static boolean isCanonical(String text) {
    return text.length() == 36 && CANONICAL.matcher(text).matches();
  }
}
