package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Token.Kind;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Words;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the operands of an expression: values, names, calls, CASE and subqueries. */
final class PrimaryParser {
  private static final Set<String> CONSTANTS = Set.of("NULL", "TRUE", "FALSE", "DEFAULT");
  private static final Set<String> CLOCK_KEYWORDS =
      Set.of("CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP");
  private static final Set<String> STANDARD_KEYWORDS =
      Words.of(
          """
          LOCALTIME LOCALTIMESTAMP CURRENT_USER CURRENT_CATALOG UTC_TIMESTAMP UTC_DATE UTC_TIME
          """);
  private static final Set<String> SESSION_KEYWORDS =
      Set.of("USER", "SESSION_USER", "CURRENT_ROLE", "CURRENT_SCHEMA");
  private static final Set<String> NEVER_OPERANDS =
      Set.of(
          "SELECT", "FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "AND", "OR",
          "THEN", "ELSE", "WHEN", "AS", "ON", "JOIN", "IN", "INTO");
  private static final Set<String> QUERY_STARTS = Set.of("SELECT", "WITH", "VALUES", "TABLE");
  private static final Set<String> QUERY_CONTINUATIONS =
      Set.of("UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT");
  private static final Set<String> LITERAL_TYPES =
      Set.of(
          "DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "UUID", "NUMERIC", "TEXT", "JSON", "JSONB");
  private static final Set<String> TYPE_WORDS = Set.of("PRECISION", "VARYING");
  private static final Set<String> UNIT_FIRST =
      Set.of("extract", "timestampadd", "timestampdiff", "get_format");
  private static final Set<String> ARGUMENT_SEPARATORS =
      Set.of(",", "FROM", "FOR", "PLACING", "SEPARATOR", "=>", ":=", "VALUE", ":");
  private static final Set<String> FRAME_STARTS = Set.of("ROWS", "RANGE", "GROUPS");
  private static final Set<String> FRAME_WORDS =
      Words.of(
          """
          ROWS RANGE GROUPS BETWEEN AND UNBOUNDED PRECEDING FOLLOWING CURRENT ROW EXCLUDE NO
          OTHERS GROUP TIES
          """);
  private static final Pattern INTERVAL_UNIT =
      Pattern.compile("(_?(MICROSECOND|SECOND|MINUTE|HOUR|DAY|WEEK|MONTH|QUARTER|YEAR))+");

  private final TokenReader in;
  private final ExprParser expressions;
  private final QueryParser queries;

  PrimaryParser(TokenReader in, ExprParser expressions, QueryParser queries) {
    this.in = in;
    this.expressions = expressions;
    this.queries = queries;
  }

  Expr primary() throws SQLException {
    int start = in.position();
    Token token = in.peek();
    if (token.kind() == Kind.MARKER) {
      if (!token.text().matches("\\?\\d{1,9}")) {
        throw in.unexpected("a value");
      }
      in.next();
      return new Expr.Marker(in.since(start), token.number() - 1);
    }
    if (token.kind() == Kind.VARIABLE) {
      in.next();
      return new Expr.Variable(in.since(start));
    }
    if ((token.isLiteral() && !in.peek(1).is("."))
        || (in.seesAny(CONSTANTS) && !in.peek(1).is("("))) {
      return constant();
    }
    if (token.is("(")) {
      return seesQuery() ? subquery() : expressions.row();
    }
    if (in.accept("*")) {
      return new Expr.Star(in.since(start), List.of());
    }
    Expr keyword = token.kind() == Kind.WORD || token.is("{") ? keywordForm(start) : null;
    if (keyword != null) {
      return keyword;
    }
    if (in.seesAny(NEVER_OPERANDS)) {
      throw in.unexpected("an expression");
    }
    List<String> name = in.qualifiedName();
    if (in.accept(".", "*")) {
      return new Expr.Star(in.since(start), name);
    }
    return in.sees("(") ? call(start, name) : new Expr.Name(in.since(start), name);
  }

  private Expr constant() throws SQLException {
    int start = in.position();
    Token token = in.next();
    if (token.kind() == Kind.STRING
        && in.peek().kind() == Kind.STRING
        && in.has(Feature.ADJACENT_STRINGS)) {
      while (in.peek().kind() == Kind.STRING) {
        in.next();
      }
      return new Expr.Other(in.since(start), "", List.of());
    }
    String text = token.isLiteral() ? token.text() : token.word();
    return new Expr.Constant(in.since(start), new Argument.Literal(text));
  }

  private @Nullable Expr keywordForm(int start) throws SQLException {
    String word = in.peek().word();
    // Without the keyword forms, these words can name columns.
    boolean standard = in.has(Feature.KEYWORD_EXPRESSIONS);
    if (in.accept("CASE")) {
      return caseExpression(start);
    }
    if (in.accept("CAST", "(")) {
      Expr operand = expressions.expression();
      in.expect("AS");
      int typeStart = in.position();
      in.skipElement();
      String type = in.tokens().text(in.since(typeStart));
      in.expect(")");
      return new Expr.Cast(in.since(start), operand, type);
    }
    if ((word.equals("EXISTS") || (standard && Set.of("ANY", "ALL", "SOME", "ROW").contains(word)))
        && in.peek(1).is("(")) {
      in.next();
      Expr operand = primary();
      return new Expr.Other(in.since(start), word, List.of(operand));
    }
    if ((CLOCK_KEYWORDS.contains(word)
            || (standard && STANDARD_KEYWORDS.contains(word))
            || (in.has(Feature.SESSION_KEYWORDS) && SESSION_KEYWORDS.contains(word)))
        && !in.peek(1).is("(")) {
      in.next();
      return plainCall(start, Syntax.lowerAscii(word), List.of());
    }
    if (in.accept("NEXT", "VALUE", "FOR") || in.accept("PREVIOUS", "VALUE", "FOR")) {
      return plainCall(start, word.equals("NEXT") ? "nextval" : "currval", List.of(objectName()));
    }
    return standard ? standardForm(start, word) : null;
  }

  private @Nullable Expr standardForm(int start, String word) throws SQLException {
    if (word.equals("ARRAY") && (in.peek(1).is("[") || in.peek(1).is("("))) {
      in.next();
      List<Expr> items = in.sees("(") ? List.of(subquery()) : arrayItems();
      return new Expr.Other(in.since(start), word, items);
    }
    Token second = in.peek(1);
    boolean valueFollows = second.isLiteral() || second.kind() == Kind.MARKER;
    if (word.equals("INTERVAL") && (valueFollows || in.has(Feature.INTERVAL_EXPRESSIONS))) {
      in.next();
      Expr amount = in.has(Feature.INTERVAL_EXPRESSIONS) ? expressions.expression() : primary();
      while (INTERVAL_UNIT.matcher(in.peek().word()).matches() || in.sees("TO")) {
        in.next();
      }
      return new Expr.Other(in.since(start), word, List.of(amount));
    }
    boolean typed =
        LITERAL_TYPES.contains(word)
            || (in.has(Feature.ANY_TYPE_LITERALS)
                && second.kind() == Kind.STRING
                && !NEVER_OPERANDS.contains(word))
            || (word.startsWith("_") && in.has(Feature.CHARSET_INTRODUCERS));
    if (typed
        && (second.kind() == Kind.STRING
            || (in.peek(2).is("TIME") && in.peek(3).is("ZONE") && !second.is("AT")))) {
      String type = typeName();
      Expr value = constant();
      return new Expr.Cast(in.since(start), value, type);
    }
    if (in.accept("{")) {
      in.next();
      Expr inner = expressions.expression();
      in.expect("}");
      return new Expr.Other(in.since(start), "{", List.of(inner));
    }
    return null;
  }

  private List<Expr> arrayItems() throws SQLException {
    List<Expr> items = new ArrayList<>();
    in.descend();
    in.expect("[");
    while (!in.accept("]")) {
      items.addAll(in.sees("[") ? arrayItems() : List.of(expressions.expression()));
      in.accept(",");
    }
    in.ascend();
    return items;
  }

  private Expr caseExpression(int start) throws SQLException {
    List<Expr> parts = new ArrayList<>();
    if (!in.sees("WHEN")) {
      parts.add(expressions.expression());
    }
    while (in.acceptAny("WHEN", "THEN", "ELSE")) {
      parts.add(expressions.expression());
    }
    in.expect("END");
    return new Expr.Other(in.since(start), "CASE", parts);
  }

  /** The type after {@code ::}, which ends without a delimiter. */
  String typeName() throws SQLException {
    int start = in.position();
    in.qualifiedName();
    while (true) {
      if (in.sees("(") || in.sees("[", "]") || in.seesAny(TYPE_WORDS)) {
        in.skip();
      } else if (!in.accept("WITH", "TIME", "ZONE") && !in.accept("WITHOUT", "TIME", "ZONE")) {
        return in.tokens().text(in.since(start));
      }
    }
  }

  /**
   * Whether the parenthesis ahead holds a query, not an expression or join that starts with one.
   */
  boolean seesQuery() throws SQLException {
    int start = in.position();
    int open = 0;
    while (in.peek(open).is("(") && open <= Limits.NESTING) {
      open++;
    }
    boolean query = open > 0 && QUERY_STARTS.contains(in.peek(open).word());
    if (query && in.peek(open).is("VALUES") && in.has(Feature.VALUES_FUNCTION)) {
      // VALUES(column) in an upsert is a function.
      query = !(in.peek(open + 2).isName() && in.peek(open + 3).is(")"));
    }
    for (int level = 1; query && level < open; level++) {
      in.moveTo(start + level);
      in.skip();
      if (in.seesAny(QUERY_CONTINUATIONS)) {
        break;
      }
      query = false;
    }
    in.moveTo(start);
    return query;
  }

  Expr.Subquery subquery() throws SQLException {
    int start = in.position();
    Query query = queries.parenthesised();
    return new Expr.Subquery(in.since(start), query);
  }

  Expr.Call call(int start, List<String> qualifiedName) throws SQLException {
    String name =
        Syntax.lowerAscii(String.join(".", qualifiedName)).replaceFirst("^pg_catalog\\.", "");
    in.expect("(");
    boolean distinct = in.accept("DISTINCT");
    in.accept("ALL");
    List<Expr> arguments = arguments(name);
    List<Expr> ordering = new ArrayList<>();
    if (in.sees("ORDER")) {
      queries.orderBy().forEach(order -> ordering.add(order.expr()));
    }
    // What is left holds no column: a separator, a limit, a character set or a type.
    while (!in.sees(")")) {
      if (in.sees("SELECT") || in.peek(1).is("SELECT")) {
        throw in.unexpected(")");
      }
      in.skip();
    }
    in.expect(")");
    if (in.accept("WITHIN", "GROUP", "(")) {
      queries.orderBy().forEach(order -> ordering.add(order.expr()));
      in.expect(")");
    }
    if (name.equals("match") && in.accept("AGAINST")) {
      in.skip();
    }
    Expr filter = null;
    if (in.accept("FILTER", "(", "WHERE")) {
      filter = expressions.expression();
      in.expect(")");
    }
    Expr.Window window = null;
    if (in.sees("OVER")
        && (in.peek(1).is("(") || (in.peek(1).isName() && !in.peek(1).is("FROM")))) {
      in.next();
      window = in.sees("(") ? window() : new Expr.Window(List.of(), List.of(objectName()));
    }
    return new Expr.Call(in.since(start), name, arguments, distinct, ordering, filter, window);
  }

  private List<Expr> arguments(String function) throws SQLException {
    List<Expr> arguments = new ArrayList<>();
    boolean sequenceByName =
        Set.of("nextval", "currval", "lastval").contains(function)
            && in.peek().isName()
            && (in.peek(1).is(")") || in.peek(1).is("."))
            && in.has(Feature.BARE_NAME_ARGUMENTS);
    if ((in.peek(1).isName() && function.startsWith("get_") && in.accept("SEQUENCE"))
        || sequenceByName) {
      return List.of(objectName());
    }
    if (function.equals("position") && in.has(Feature.KEYWORD_EXPRESSIONS)) {
      arguments.add(expressions.operations());
      in.expect("IN");
    } else if (function.equals("convert") && in.has(Feature.BARE_NAME_ARGUMENTS)) {
      return List.of(expressions.expression());
    } else if (UNIT_FIRST.contains(function)) {
      in.next();
      in.next();
    } else if (function.equals("trim") && !in.peek(1).is(")") && !in.peek(1).is(",")) {
      in.acceptAny("LEADING", "TRAILING", "BOTH");
      in.accept("FROM");
    }
    while (!in.sees(")") && !in.sees("ORDER")) {
      in.accept("VARIADIC");
      Expr argument = in.peek(1).is("=>") ? objectName() : expressions.expression();
      arguments.add(argument);
      if (!in.seesAny(ARGUMENT_SEPARATORS)) {
        break;
      }
      in.next();
    }
    return arguments;
  }

  Expr.Window window() throws SQLException {
    in.expect("(");
    if (in.peek().isName() && !in.peek(1).is("BY") && !in.seesAny(FRAME_STARTS)) {
      in.next();
    }
    List<Expr> partition = in.accept("PARTITION", "BY") ? expressions.list() : List.of();
    List<Expr> parts = new ArrayList<>(partition);
    if (in.sees("ORDER")) {
      queries.orderBy().forEach(order -> parts.add(order.expr()));
    }
    while (!in.accept(")")) {
      if (in.seesAny(FRAME_WORDS)) {
        in.next();
      } else {
        parts.add(expressions.operations());
      }
    }
    return new Expr.Window(partition, parts);
  }

  /** The name of something that is not a column, such as a sequence or a window. */
  private Expr objectName() throws SQLException {
    int start = in.position();
    in.qualifiedName();
    return new Expr.Other(in.since(start), "NAME", List.of());
  }

  private Expr.Call plainCall(int start, String name, List<Expr> arguments) {
    return new Expr.Call(in.since(start), name, arguments, false, List.of(), null, null);
  }
}
