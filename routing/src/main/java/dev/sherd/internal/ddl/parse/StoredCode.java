package dev.sherd.internal.ddl.parse;

import java.util.regex.Pattern;

/**
 * Searches the unparsed text of views, triggers and routines for a name. It errs towards finding
 * one.
 */
public final class StoredCode {
  private StoredCode() {}

  /** Whether stored code has the name where a table could stand. */
  public static boolean mayRead(String code, String name) {
    String table =
        "(FROM|JOIN|INTO|UPDATE|TABLE|TRUNCATE)[\\s(]++(\\S+\\.)?[\"`'\\[]?|FROM\\s[^;()]*,\\s*+[\"`\\[]?";
    return Pattern.compile(
            "(" + table + ")" + Pattern.quote(name) + "(?![\\w$])", Pattern.CASE_INSENSITIVE)
        .matcher(code)
        .find();
  }

  /** Whether stored code has the name where a written table could stand. */
  public static boolean mayWrite(String code, String name) {
    String verb =
        "(INTO|UPDATE(\\s+OR\\s+\\w+|\\s+IGNORE)?|DELETE\\s+(\\S+\\s+)?FROM|TRUNCATE(\\s+TABLE)?)";
    return Pattern.compile(
            verb + "\\s++(ONLY\\s+)?(\\S+\\.)?[\"`'\\[]?" + Pattern.quote(name) + "(?![\\w$])",
            Pattern.CASE_INSENSITIVE)
        .matcher(code)
        .find();
  }

  public static boolean mentions(String text, String name) {
    return Pattern.compile(
            "(?<![\\w$])" + Pattern.quote(name) + "(?![\\w$])", Pattern.CASE_INSENSITIVE)
        .matcher(text)
        .find();
  }
}
