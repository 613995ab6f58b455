package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Token.Kind;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Words;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Parses expressions. It tells apart only the levels on which all dialects agree: OR, AND, NOT,
 * comparisons, and everything tighter. Two comparisons in a row become one opaque node.
 */
final class ExprParser {
  private static final Set<String> LOOSE_OPERATORS = Set.of("||", "&&", "XOR", ":=");
  private static final Set<String> PATTERN_OPERATORS =
      Words.of("LIKE ILIKE GLOB REGEXP RLIKE MATCH SIMILAR SOUNDS MEMBER OVERLAPS");
  private static final Set<String> PUNCTUATION =
      Set.of("(", ")", ",", ";", ".", "[", "]", "{", "}", ":", "=>");

  private final TokenReader in;
  private final Edits longhand;
  private final PrimaryParser primaries;

  ExprParser(TokenReader in, QueryParser queries) {
    this.in = in;
    this.longhand = queries.longhand;
    this.primaries = new PrimaryParser(in, this, queries);
  }

  Expr expression() throws SQLException {
    in.descend();
    int start = in.position();
    List<Expr> parts = new ArrayList<>(1);
    parts.add(chain(false));
    String operator = in.peek().word();
    // What these mean depends on the SQL mode, so nothing is concluded from a chain that has one.
    while (isLooseOperator()) {
      in.next();
      parts.add(chain(false));
    }
    in.ascend();
    return parts.size() == 1 ? parts.get(0) : new Expr.Other(in.since(start), operator, parts);
  }

  List<Expr> list() throws SQLException {
    List<Expr> items = new ArrayList<>();
    do {
      items.add(expression());
    } while (in.accept(","));
    return items;
  }

  /** {@code (a, b)}, possibly empty. */
  Expr.Row row() throws SQLException {
    int start = in.position();
    in.expect("(");
    List<Expr> items = in.sees(")") ? List.of() : list();
    in.expect(")");
    return new Expr.Row(in.since(start), items);
  }

  Expr.Call call() throws SQLException {
    int start = in.position();
    return primaries.call(start, in.qualifiedName());
  }

  /** The expressions of a window's definition in parentheses. */
  List<Expr> window() throws SQLException {
    return primaries.window().expressions();
  }

  boolean seesQuery() throws SQLException {
    return primaries.seesQuery();
  }

  /** A value that may be followed by a column's COLLATE or NOT NULL. */
  void defaultValue() throws SQLException {
    do {
      in.acceptAny("-", "+");
      primaries.primary();
      while (in.accept("::")) {
        primaries.typeName();
      }
    } while (isTightOperator() && (in.accept("AT", "TIME", "ZONE") || in.accept(in.peek().word())));
  }

  private boolean isLooseOperator() {
    return in.has(Feature.LOGICAL_SYMBOLS) && in.seesAny(LOOSE_OPERATORS);
  }

  private Expr chain(boolean and) throws SQLException {
    int start = in.position();
    List<Expr> operands = new ArrayList<>(1);
    do {
      operands.add(and ? negation() : chain(true));
    } while (in.accept(and ? "AND" : "OR"));
    return operands.size() == 1 ? operands.get(0) : new Expr.Logic(in.since(start), and, operands);
  }

  private Expr negation() throws SQLException {
    int start = in.position();
    if (!in.accept("NOT")) {
      return comparisons();
    }
    in.descend();
    Expr operand = negation();
    in.ascend();
    return new Expr.Not(in.since(start), operand);
  }

  private Expr comparisons() throws SQLException {
    int start = in.position();
    Expr left = operations();
    Expr first = comparison(start, left);
    if (first == null) {
      return left;
    }
    List<Expr> parts = new ArrayList<>(first.children());
    boolean chained = false;
    while (true) {
      Expr nothing = new Expr.Other(in.since(start), "", List.of());
      Expr more = comparison(start, nothing);
      if (more == null && isTightOperator()) {
        in.next();
        more = operations();
      }
      if (more == null) {
        return chained ? new Expr.Other(in.since(start), "", parts) : first;
      }
      parts.add(more);
      chained = true;
    }
  }

  /** Reads one comparison after its left side, or returns null if none follows. */
  private @Nullable Expr comparison(int start, Expr left) throws SQLException {
    Operator operator = Operator.of(in.peek().word());
    if (operator != null) {
      in.next();
      Expr right = operations();
      return new Expr.Comparison(in.since(start), operator, left, right);
    }
    if (in.acceptAny("ISNULL", "NOTNULL") || in.accept("NOT", "NULL")) {
      return new Expr.Other(in.since(start), "IS", List.of(left));
    }
    if (in.acceptAny("IS", "<=>")) {
      in.accept("NOT");
      in.accept("DISTINCT", "FROM");
      Expr right = operations();
      return new Expr.Other(in.since(start), "IS", List.of(left, right));
    }
    String word = in.peek(in.sees("NOT") ? 1 : 0).word();
    if (!word.equals("IN") && !word.equals("BETWEEN") && !PATTERN_OPERATORS.contains(word)) {
      return null;
    }
    boolean negated = in.accept("NOT");
    in.next();
    Expr positive =
        word.equals("IN")
            ? in(start, left)
            : word.equals("BETWEEN") ? between(start, left) : pattern(start, left);
    return negated ? new Expr.Not(positive.span(), positive) : positive;
  }

  private Expr in(int start, Expr left) throws SQLException {
    if (in.has(Feature.IN_TABLE) && in.peek().isName()) {
      int name = in.position();
      in.qualifiedName();
      if (in.sees("(")) {
        in.skip();
      }
      longhand.replace(in.since(name), "(SELECT * FROM " + in.tokens().text(in.since(name)) + ")");
      return left;
    }
    Expr set = primaries.seesQuery() ? primaries.subquery() : row();
    if (set instanceof Expr.Row row
        && row.items().size() == 1
        && row.bare() instanceof Expr.Subquery) {
      // Dialects disagree on whether IN ((SELECT ...)) means a set or one value.
      return new Expr.Other(in.since(start), "IN", List.of(left, set));
    }
    return new Expr.In(in.since(start), left, set);
  }

  private Expr between(int start, Expr left) throws SQLException {
    boolean symmetric = in.accept("SYMMETRIC");
    Expr low = operations();
    in.expect("AND");
    Expr high = operations();
    return symmetric
        ? new Expr.Other(in.since(start), "BETWEEN", List.of(left, low, high))
        : new Expr.Between(in.since(start), left, low, high);
  }

  private Expr pattern(int start, Expr left) throws SQLException {
    in.acceptAny("TO", "OF", "LIKE");
    List<Expr> parts = new ArrayList<>(List.of(left, operations()));
    if (in.accept("ESCAPE")) {
      parts.add(operations());
    } else if (in.accept("{", "ESCAPE")) {
      parts.add(operations());
      in.expect("}");
    }
    return new Expr.Other(in.since(start), "LIKE", parts);
  }

  /** Everything that binds tighter than a comparison. */
  Expr operations() throws SQLException {
    int start = in.position();
    Expr first = prefixed();
    if (!isTightOperator()) {
      return first;
    }
    String operator = in.peek().word();
    List<Expr> parts = new ArrayList<>(List.of(first));
    while (isTightOperator()) {
      if (!in.accept("AT", "TIME", "ZONE")) {
        in.next();
      }
      parts.add(prefixed());
    }
    return new Expr.Other(in.since(start), operator, parts);
  }

  private boolean isTightOperator() {
    Token token = in.peek();
    if (token.kind() != Kind.SYMBOL) {
      return in.sees("AT", "TIME", "ZONE")
          || ((token.is("DIV") || token.is("MOD")) && in.has(Feature.KEYWORD_OPERATORS));
    }
    return !PUNCTUATION.contains(token.word())
        && Operator.of(token.word()) == null
        && !token.is("<=>")
        && !token.word().startsWith("/*")
        && !isLooseOperator();
  }

  private Expr prefixed() throws SQLException {
    int start = in.position();
    Token token = in.peek();
    if (token.is("NOT")) {
      Expr negated = negation();
      return new Expr.Other(in.since(start), "NOT", List.of(negated));
    }
    boolean binary = token.is("BINARY") && in.has(Feature.KEYWORD_OPERATORS);
    if (!binary && (token.kind() != Kind.SYMBOL || token.is("*") || !isTightOperator())) {
      return postfixed();
    }
    in.next();
    in.descend();
    Expr operand = prefixed();
    in.ascend();
    if (token.is("-") && operand.span().to() == start + 2 && in.peek(-1).kind() == Kind.NUMBER) {
      return new Expr.Constant(in.since(start), new Argument.Literal("-" + in.peek(-1).text()));
    }
    return new Expr.Other(in.since(start), token.word(), List.of(operand));
  }

  private Expr postfixed() throws SQLException {
    int start = in.position();
    Expr expr = primaries.primary();
    int levels = 0;
    for (Expr longer = postfix(start, expr); longer != null; longer = postfix(start, expr)) {
      expr = longer;
      in.descend();
      levels++;
    }
    for (; levels > 0; levels--) {
      in.ascend();
    }
    return expr;
  }

  private @Nullable Expr postfix(int start, Expr operand) throws SQLException {
    if (in.accept("COLLATE")) {
      List<String> collation = in.qualifiedName();
      return new Expr.Collate(in.since(start), operand, collation.get(collation.size() - 1));
    }
    if (in.accept("::")) {
      String type = primaries.typeName();
      return new Expr.Cast(in.since(start), operand, type);
    }
    if (in.accept("[")) {
      List<Expr> parts = new ArrayList<>(List.of(operand));
      while (!in.accept("]")) {
        if (!in.accept(":")) {
          parts.add(expression());
        }
      }
      return new Expr.Other(in.since(start), "[", parts);
    }
    if (in.sees(".") && in.peek(1).isName()) {
      in.moveTo(in.position() + 2);
      return new Expr.Other(in.since(start), ".", List.of(operand));
    }
    return null;
  }
}
