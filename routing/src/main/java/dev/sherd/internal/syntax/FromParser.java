package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.TokenReader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses tables and their joins. */
final class FromParser {
  private static final Set<String> JOIN_WORDS =
      Set.of(
          "NATURAL", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "OUTER", "JOIN", "STRAIGHT_JOIN");

  private final TokenReader in;
  private final ExprParser expressions;
  private final QueryParser queries;

  FromParser(TokenReader in, ExprParser expressions, QueryParser queries) {
    this.in = in;
    this.expressions = expressions;
    this.queries = queries;
  }

  From list() throws SQLException {
    return joins(true);
  }

  private From joins(boolean commas) throws SQLException {
    int start = in.position();
    From left = item();
    int levels = 0;
    while (in.seesAny(JOIN_WORDS) || (commas && in.sees(","))) {
      in.descend();
      levels++;
      if (!in.accept(",")) {
        left = join(start, left);
      } else if (in.has(Feature.FLAT_JOINS)) {
        left = joinTo(start, From.Kind.INNER, left, -1);
      } else {
        From right = joins(false);
        left = new From.Join(in.since(start), From.Kind.INNER, left, right, null, List.of(), -1);
      }
    }
    for (; levels > 0; levels--) {
      in.ascend();
    }
    return left;
  }

  private From join(int start, From left) throws SQLException {
    int natural = -1;
    boolean keepsLeft = false;
    boolean keepsRight = false;
    while (!in.acceptAny("JOIN", "STRAIGHT_JOIN")) {
      if (!in.seesAny(JOIN_WORDS)) {
        throw in.unexpected("JOIN");
      }
      natural = in.sees("NATURAL") ? in.position() : natural;
      keepsLeft |= in.sees("LEFT") || in.sees("FULL");
      keepsRight |= in.sees("RIGHT") || in.sees("FULL");
      in.next();
    }
    From.Kind keepingRight = keepsLeft ? From.Kind.FULL : From.Kind.RIGHT;
    From.Kind otherwise = keepsLeft ? From.Kind.LEFT : From.Kind.INNER;
    return joinTo(start, keepsRight ? keepingRight : otherwise, left, natural);
  }

  private From joinTo(int start, From.Kind kind, From left, int natural) throws SQLException {
    From right = item();
    boolean upsert = in.sees("ON", "CONFLICT") || in.sees("ON", "DUPLICATE", "KEY");
    Expr on = !upsert && in.accept("ON") ? expressions.expression() : null;
    List<String> using =
        on == null && in.sees("USING", "(") && in.accept("USING") ? in.nameList() : List.of();
    return new From.Join(in.since(start), kind, left, right, on, using, natural);
  }

  private From item() throws SQLException {
    int start = in.position();
    boolean lateral = in.has(Feature.LATERAL_JOINS) && in.accept("LATERAL");
    if (in.sees("(")) {
      return parenthesised(start, lateral);
    }
    in.qualifiedName();
    boolean function = in.sees("(");
    in.moveTo(lateral ? start + 1 : start);
    if (!function) {
      return named(true);
    }
    Expr.Call call = expressions.call();
    in.accept("WITH", "ORDINALITY");
    From.Alias alias = alias(true);
    return new From.Function(in.since(start), call, alias);
  }

  private From parenthesised(int start, boolean lateral) throws SQLException {
    if (expressions.seesQuery()) {
      Query query = queries.parenthesised();
      From.Alias alias = alias(true);
      return new From.Derived(in.since(start), query, alias, lateral);
    }
    in.descend();
    in.expect("(");
    From inner = list();
    in.expect(")");
    in.ascend();
    if (!alias(true).span().isEmpty()) {
      if (!in.has(Feature.ALIASED_JOINS)) {
        throw SqlState.SYNTAX.error("A join in parentheses cannot have an alias.");
      }
      boolean looksLeft = in.tokens().words(inner.span()).contains(" LATERAL");
      queries.longhand.replace(Span.at(start), (looksLeft ? "LATERAL " : "") + "(SELECT * FROM ");
    }
    return new From.Parenthesised(in.since(start), inner);
  }

  /** A table with its alias and hints. */
  From.Named named(boolean columnAliases) throws SQLException {
    int start = in.position();
    if (in.has(Feature.ONLY_TABLE)) {
      in.accept("ONLY");
    }
    List<String> name = in.qualifiedName();
    Span nameSpan = in.since(start);
    From.Alias alias = alias(columnAliases);
    int hintStart = in.position();
    if (in.accept("INDEXED", "BY")) {
      in.name();
    }
    in.accept("NOT", "INDEXED");
    while (queries.seesIndexHint()) {
      in.skipTo("(");
      in.skip();
    }
    return new From.Named(in.since(start), nameSpan, name, alias, in.since(hintStart));
  }

  private From.Alias alias(boolean withColumns) throws SQLException {
    int start = in.position();
    String name = queries.aliasName();
    List<String> columns = new ArrayList<>();
    if (name != null && withColumns && in.accept("(")) {
      do {
        columns.add(in.name());
        in.skipElement();
      } while (in.accept(","));
      in.expect(")");
    }
    return new From.Alias(in.since(start), name, columns);
  }
}
