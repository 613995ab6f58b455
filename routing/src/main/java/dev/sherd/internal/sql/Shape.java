package dev.sherd.internal.sql;

import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Token.Kind;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A statement with numbered markers ({@code ?1}, {@code ?2}) in place of its values. Plans are made
 * from this text and cached by it, so none can depend on a value.
 *
 * @param literals the values taken out of a plain statement; empty for a prepared one
 */
public record Shape(String text, int argumentCount, List<Argument> literals) {
  private static final int MOST_PARAMETERS = 10_000_000;

  /**
   * Literals after these words stay in the text: they can be labels, positions or parts of
   * expressions that must match.
   */
  private static final Set<String> KEEPS_LITERALS =
      Set.of("SELECT", "GROUP", "HAVING", "WINDOW", "ORDER", "RETURNING", "CONFLICT");

  private static final Set<String> FREES_LITERALS =
      Set.of("WHERE", "VALUES", "SET", "LIMIT", "OFFSET", "FETCH");
  private static final Set<String> CLOCKS =
      Set.of("NOW", "CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "UTC_TIMESTAMP");
  private static final Set<String> BEFORE_A_VALUE =
      Set.of(
          "(", ",", "=", "==", "<", ">", "<=", ">=", "<>", "!=", "+", "-", "*", "/", "%", "||",
          "AND", "OR", "WHERE", "BETWEEN", "LIKE", "LIMIT", "OFFSET", "WHEN", "THEN", "ELSE");

  /** Numbers a prepared statement's parameters as the backend does. */
  public static Shape ofPrepared(Tokens tokens) throws SQLException {
    Edits edits = new Edits(tokens);
    Map<String, Integer> named = new HashMap<>();
    int count = 0;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = checked(tokens, i);
      if (token.kind() == Kind.MARKER) {
        int next = count + 1;
        int number =
            token.text().equals("?")
                ? next
                : token.text().startsWith("?")
                    ? explicitNumber(tokens, i)
                    : named.computeIfAbsent(token.text(), name -> next);
        count = Math.max(count, number);
        edits.replace(Span.at(i), Tokens.marker(number - 1));
      }
    }
    return new Shape(edits.render(), count, List.of());
  }

  /**
   * Takes the literals out of a plain statement, so that those differing only there share a plan.
   */
  public static Shape ofPlain(Tokens tokens) throws SQLException {
    StringBuilder text = new StringBuilder();
    List<Argument> literals = new ArrayList<>();
    Deque<Boolean> outer = new ArrayDeque<>();
    int keepingLevels = 0;
    boolean free = true;
    for (int i = 0; i < tokens.size(); i++) {
      Token token = checked(tokens, i);
      text.append(tokens.gapBefore(i));
      int length = free && keepingLevels == 0 ? valueLength(tokens, i) : 0;
      if (length > 0) {
        String sign = length == 2 ? "-" : "";
        i += length - 1;
        text.append(Tokens.marker(literals.size()));
        text.append(
            tokens.get(i + 1).kind() == Kind.WORD && tokens.gapBefore(i + 1).isEmpty() ? " " : "");
        literals.add(new Argument.Literal(sign + tokens.get(i).text()));
      } else if (token.kind() == Kind.MARKER) {
        text.append(plainQuestionMark(tokens, i));
      } else {
        text.append(token.text());
      }
      if (token.is("(")) {
        outer.push(free);
        keepingLevels += free ? 0 : 1;
      } else if (token.is(")") && !outer.isEmpty()) {
        free = outer.pop();
        keepingLevels -= free ? 0 : 1;
      } else if (token.kind() == Kind.WORD && !tokens.get(i - 1).is(".")) {
        boolean from = token.is("FROM") && !tokens.get(i - 1).is("DISTINCT");
        free =
            from
                || FREES_LITERALS.contains(token.word())
                || (free && !KEEPS_LITERALS.contains(token.word()));
      }
    }
    return new Shape(text.toString(), literals.size(), literals);
  }

  /** The text with its question marks doubled, since in stored code they are operators. */
  public static String escapeMarkers(Tokens tokens) throws SQLException {
    Edits edits = new Edits(tokens);
    for (int i = 0; i < tokens.size(); i++) {
      if (checked(tokens, i).kind() == Kind.MARKER) {
        edits.replace(Span.at(i), plainQuestionMark(tokens, i));
      }
    }
    return edits.render();
  }

  /** How many tokens make the literal that starts here: 2 with a minus sign, 0 if there is none. */
  private static int valueLength(Tokens tokens, int index) {
    Token token = tokens.get(index);
    boolean negative = token.is("-") && tokens.get(index + 1).kind() == Kind.NUMBER;
    if ((!negative && !token.isLiteral())
        || !BEFORE_A_VALUE.contains(tokens.get(index - 1).word())) {
      return 0;
    }
    int length = negative ? 2 : 1;
    Token after = tokens.get(index + length);
    boolean namesRelation =
        tokens.get(index + 2).is("REGCLASS")
            || (tokens.get(index - 1).is("(") && tokens.get(index - 2).word().endsWith("VAL"))
            || tokens.get(index - 2).is("PG_GET_SERIAL_SEQUENCE")
            || tokens.get(index - 4).is("PG_GET_SERIAL_SEQUENCE");
    // Calls of the clock with the same text are read as one.
    boolean precision =
        tokens.get(index - 1).is("(") && CLOCKS.contains(tokens.get(index - 2).word());
    return namesRelation
            || precision
            || ClockWords.expression(token.text(), tokens.syntax()) != null
            || after.kind() == Kind.STRING
            || after.is(".")
            || (negative && after.is("::"))
        ? 0
        : length;
  }

  private static String plainQuestionMark(Tokens tokens, int index) throws SQLException {
    if (!tokens.syntax().has(Feature.CUSTOM_OPERATORS)) {
      throw SqlState.PARAMETER_MISSING.error(
          "The parameter at " + tokens.position(index) + " has no value. Use a PreparedStatement.");
    }
    return "?" + tokens.get(index).text();
  }

  private static int explicitNumber(Tokens tokens, int index) throws SQLException {
    Token token = tokens.get(index);
    int number = token.text().length() > 9 ? 0 : token.number();
    if (number < 1 || number > MOST_PARAMETERS) {
      throw SqlState.SYNTAX.error(
          "The parameter at " + tokens.position(index) + " has a bad number.");
    }
    return number;
  }

  /** A backend written in C would silently end the statement at a NUL. */
  public static Token checked(Tokens tokens, int index) throws SQLException {
    Token token = tokens.get(index);
    if (token.kind() == Kind.SLOT) {
      throw SqlState.SYNTAX.error("There is a NUL character at " + tokens.position(index) + ".");
    }
    return token;
  }
}
