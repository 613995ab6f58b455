package dev.sherd.internal.ddl.parse;

import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Searches the unparsed text of views, triggers and routines for a name. It errs towards finding
 * one.
 */
public final class StoredCode {
  private static final Set<String> BEFORE_A_TABLE =
      Words.of(
          "FROM JOIN STRAIGHT_JOIN INTO UPDATE TABLE TRUNCATE USING ONLY LOCK INSERT REPLACE IGNORE REFERENCES VIEW EXISTS LIKE");
  private static final Set<String> LISTS_OF_TABLES =
      Words.of("FROM JOIN USING UPDATE TABLE TRUNCATE LOCK");
  private static final Set<String> OTHER_LISTS =
      Words.of("SELECT SET WHERE BY VALUES RETURNING INTO RAISE ; LOOP");

  private StoredCode() {}

  /** Whether code has one of these names, which are in lower case, where a table could stand. */
  public static boolean namesTable(Tokens code, Set<String> names) {
    Deque<Boolean> outer = new ArrayDeque<>();
    boolean listsTables = false;
    boolean ofIndex = false;
    for (int i = 0; i < code.size(); i++) {
      Token token = code.get(i);
      Token before = code.get(code.get(i - 1).is(".") ? i - 3 : i - 1);
      if (token.isName()
          && names.contains(Syntax.lowerAscii(code.name(i)))
          && !code.get(i + 1).is(".")
          && (BEFORE_A_TABLE.contains(before.word())
              || (ofIndex && before.is("ON"))
              || (listsTables && (before.is(",") || before.is("("))))) {
        return true;
      }
      if (token.is("(")) {
        outer.push(listsTables);
        listsTables &= before.is(",") || before.is("(") || LISTS_OF_TABLES.contains(before.word());
      } else if (token.is(")") && !outer.isEmpty()) {
        listsTables = outer.pop();
      } else if (LISTS_OF_TABLES.contains(token.word()) || OTHER_LISTS.contains(token.word())) {
        listsTables = LISTS_OF_TABLES.contains(token.word());
      }
      ofIndex = token.word().matches("CREATE|DROP|GRANT|REVOKE") || (ofIndex && !token.is(";"));
    }
    return false;
  }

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
