package dev.sherd.internal.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.sql.Syntax;

/** Small conversions that several dialects need. */
public final class Texts {
  private Texts() {}

  /** NOCASE stops comparing letters at a NUL, and then compares only the lengths in bytes. */
  public static String foldedAsSqlite(String text) {
    int nul = text.indexOf('\0');
    return nul < 0
        ? Syntax.lowerAscii(text)
        : Syntax.lowerAscii(text.substring(0, nul))
            + "\0".repeat(text.substring(nul).getBytes(UTF_8).length);
  }

  public static String withoutTrailingSpaces(String text) {
    int end = text.length();
    while (end > 0 && text.charAt(end - 1) == ' ') {
      end--;
    }
    return text.substring(0, end);
  }

  /** The text after a driver has encoded it, which turns half a surrogate pair into "?". */
  public static String asSent(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        return new String(text.getBytes(UTF_8), UTF_8);
      }
    }
    return text;
  }

  /** The start of a value's text, for a message. */
  public static String abbreviated(String text) {
    return text.length() > 60 ? text.substring(0, 60) + "..." : text;
  }

  @SuppressWarnings("JavaUtilDate") // JDBC's setters take it, and java.sql.Date has no toInstant.
  public static long epochMillis(java.util.Date date) {
    return date.getTime();
  }
}
