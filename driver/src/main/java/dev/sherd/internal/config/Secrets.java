package dev.sherd.internal.config;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps passwords out of the text that Sherd shows. */
final class Secrets {
  private static final String SECRET_WORD = "pass|pwd|secret|token|credential";
  private static final Pattern SECRET_OPTION =
      Pattern.compile("(?i)(" + SECRET_WORD + ")|^(hex)?key=");
  private static final Pattern USER_INFO = Pattern.compile("(?s)//.*@");

  /** MySQL's {@code (host=a,password=b)}, and {@code ;password=b} typed out of habit. */
  private static final Pattern INLINE_SECRET =
      Pattern.compile("(?i)([(,;&]\\s*\\w*(?:" + SECRET_WORD + ")\\w*\\s*=)[^)]*");

  private static final Pattern LEADING_WORD = Pattern.compile("[\\w./+-]{0,60}");

  private Secrets() {}

  /** Whether this {@code name=value} pair must not be shown. */
  static boolean isSecret(String option) {
    return SECRET_OPTION.matcher(option).find();
  }

  static String withoutUserInfo(String location) {
    return USER_INFO.matcher(location).replaceFirst("//");
  }

  static String maskInline(String location) {
    return INLINE_SECRET.matcher(location).replaceAll("$1***");
  }

  /** Quotes the first word only: after a mistyped separator, the rest may be a password. */
  static String quote(String text) {
    Matcher word = LEADING_WORD.matcher(text);
    int end = word.lookingAt() ? word.end() : 0;
    return "'" + text.substring(0, end) + (end < text.length() ? "...'" : "'");
  }
}
