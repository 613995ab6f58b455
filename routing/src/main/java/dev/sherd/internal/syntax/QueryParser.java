package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Token.Kind;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Words;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses queries, and the clauses that writes share with them. */
final class QueryParser {
  /** Words that end an expression or a table, and so are never an alias without AS. */
  private static final Set<String> CLAUSE_WORDS =
      Words.of(
          """
          FROM WHERE GROUP HAVING ORDER LIMIT UNION INTERSECT EXCEPT INTO ON USING JOIN INNER LEFT
          RIGHT FULL CROSS NATURAL STRAIGHT_JOIN SET RETURNING VALUES SELECT DEFAULT FOR WITH
          INDEXED NOT TABLESAMPLE OVERRIDING PARTITION
          """);

  private static final Set<String> SELECT_OPTIONS =
      Words.of(
          """
          ALL HIGH_PRIORITY STRAIGHT_JOIN SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT
          SQL_CACHE SQL_NO_CACHE
          """);
  private static final Set<String> LOCK_WORDS =
      Set.of(
          "FOR", "UPDATE", "SHARE", "NO", "KEY", "NOWAIT", "SKIP", "LOCKED", "LOCK", "IN", "MODE",
          "READ", "ONLY");
  private static final Set<String> AFTER_NO_ITEMS = Words.of(") FROM WHERE UNION INTERSECT EXCEPT");
  private static final Set<String> HINT_VERBS = Set.of("USE", "FORCE", "IGNORE");

  private final TokenReader in;
  private final ExprParser expressions;
  private final FromParser sources;

  final Edits longhand;

  /** The terms of each GROUP BY in which one has a direction. */
  private final Map<Span, String> groupOrders = new HashMap<>();

  QueryParser(TokenReader in, Edits longhand) {
    this.in = in;
    this.longhand = longhand;
    this.expressions = new ExprParser(in, this);
    this.sources = new FromParser(in, expressions, this);
  }

  ExprParser expressions() {
    return expressions;
  }

  FromParser sources() {
    return sources;
  }

  Query query() throws SQLException {
    return query(with());
  }

  Query query(Dml.With with) throws SQLException {
    Query.Body body = setOperation();
    String sorted =
        body instanceof Query.Select select ? groupOrders.get(select.groupSpan()) : null;
    if (sorted != null && !in.sees("ORDER")) {
      longhand.append(body.span(), " ORDER BY " + sorted);
    }
    Dml.Paging paging = paging();
    int lockStart = in.position();
    if (in.sees("FOR") || in.sees("LOCK", "IN")) {
      lock();
      Span lock = in.since(lockStart);
      Span limit = paging().limitSpan();
      if (!limit.isEmpty()) {
        longhand.replace(
            in.since(lockStart), in.tokens().text(limit) + " " + in.tokens().text(lock));
      }
    }
    return new Query(in.since(with.span().from()), with, body, paging, in.since(lockStart));
  }

  Query parenthesised() throws SQLException {
    in.descend();
    in.expect("(");
    Query query = query();
    in.expect(")");
    in.ascend();
    return query;
  }

  Dml.With with() throws SQLException {
    int start = in.position();
    List<Dml.Cte> tables = new ArrayList<>();
    boolean recursive = false;
    if (in.accept("WITH")) {

      recursive = in.accept("RECURSIVE") || in.has(Feature.IMPLICIT_RECURSION);
      do {
        int cteStart = in.position();
        String name = in.name();
        List<String> columns = in.sees("(") ? in.nameList() : List.of();
        in.expect("AS");
        in.accept("NOT");
        in.accept("MATERIALIZED");
        Query query = parenthesised();
        boolean extended = searchAndCycle();
        tables.add(new Dml.Cte(in.since(cteStart), name, columns, query, extended));
      } while (in.accept(","));
    }
    return new Dml.With(in.since(start), recursive, tables);
  }

  /** Returns whether they add columns to the recursive table. */
  private boolean searchAndCycle() throws SQLException {
    boolean searches = in.accept("SEARCH");
    if (searches) {
      in.skipPast("SET");
      in.name();
    }
    if (!in.accept("CYCLE")) {
      return searches;
    }
    do {
      in.name();
    } while (in.accept(","));
    if (in.accept("RESTRICT")) {
      return false;
    }
    in.skipPast("USING");
    in.name();
    return true;
  }

  private Query.Body setOperation() throws SQLException {
    int start = in.position();
    List<Query.Body> arms = new ArrayList<>(List.of(arm()));
    boolean unionAll = true;
    while (in.sees("UNION") || in.sees("INTERSECT") || in.sees("EXCEPT")) {
      unionAll &= in.sees("UNION", "ALL");
      in.next();
      in.acceptAny("ALL", "DISTINCT");
      arms.add(arm());
    }
    return arms.size() == 1 ? arms.get(0) : new Query.SetOperation(in.since(start), arms, unionAll);
  }

  private Query.Body arm() throws SQLException {
    int start = in.position();
    if (in.sees("(")) {
      Query query = parenthesised();
      return new Query.Nested(in.since(start), query);
    }
    if (in.has(Feature.TABLE_QUERIES) && in.accept("TABLE")) {
      longhand.replace(in.since(start), "SELECT * FROM");
      in.accept("ONLY");
      in.qualifiedName();
      return new Query.Values(in.since(start), List.of());
    }
    if (in.accept("VALUES")) {
      List<Expr.Row> rows = new ArrayList<>();
      do {
        in.accept("ROW");
        rows.add(expressions.row());
      } while (in.accept(","));
      return new Query.Values(in.since(start), rows);
    }
    return select();
  }

  private Query.Select select() throws SQLException {
    int start = in.position();
    in.expect("SELECT");
    boolean distinct = in.acceptAny("DISTINCT", "DISTINCTROW");
    List<Expr> distinctOn = distinct && in.accept("ON") ? expressions.row().items() : List.of();
    while (in.seesAny(SELECT_OPTIONS)) {
      in.next();
    }
    if (in.sees("SQL_CALC_FOUND_ROWS")) {
      throw in.unexpected("a result column");
    }
    Span head = in.since(start);
    boolean empty =
        in.has(Feature.EMPTY_SELECT_LISTS)
            && !distinct
            && (in.atEnd() || in.seesAny(AFTER_NO_ITEMS));
    if (empty && in.tokens().get(start - 2).is("EXISTS")) {
      longhand.append(head, " 1");
    }
    List<Dml.Item> items = empty ? List.of() : items();
    int sourceStart = in.position();
    boolean dual = in.has(Feature.DUAL_TABLE) && in.accept("FROM", "DUAL");
    From from = !dual && in.accept("FROM") ? sources.list() : null;
    Expr where = in.accept("WHERE") ? expressions.expression() : null;
    Span source = in.since(sourceStart);
    List<Expr> groupBy = new ArrayList<>();
    boolean groupingSets = in.accept("GROUP", "BY") && groupBy(groupBy);
    Span groupSpan = in.since(source.to());
    Expr having = in.accept("HAVING") ? expressions.expression() : null;
    int windowStart = in.position();
    List<Expr> windows = new ArrayList<>();
    if (in.accept("WINDOW")) {
      do {
        in.name();
        in.expect("AS");
        windows.addAll(expressions.window());
      } while (in.accept(","));
    }
    return new Query.Select(
        in.since(start),
        head,
        distinct,
        distinctOn,
        items,
        source,
        from,
        where,
        groupSpan,
        groupBy,
        groupingSets,
        having,
        in.since(windowStart),
        windows);
  }

  /** Returns whether the groups are several sets. */
  private boolean groupBy(List<Expr> terms) throws SQLException {
    int start = in.position();
    boolean sets = false;
    boolean directed = false;
    if (in.has(Feature.ROLLUP_AND_CUBE)) {
      in.acceptAny("ALL", "DISTINCT");
    }
    do {
      sets |= seesGroupingSets();
      Expr term = groupingElement();
      sets |= term instanceof Expr.Row row && row.items().size() != 1;
      terms.add(term);
      if (in.has(Feature.GROUP_BY_SORTS) && in.acceptAny("ASC", "DESC")) {
        longhand.replace(Span.at(in.position() - 1), "");
        directed = true;
      }
    } while (in.accept(","));
    if (directed) {
      if (in.sees("WITH")) {
        throw in.unexpected("no ROLLUP after ASC or DESC");
      }
      groupOrders.put(in.since(start - 2), in.tokens().text(in.since(start)));
    }
    return in.accept("WITH", "ROLLUP") || sets;
  }

  private boolean seesGroupingSets() {
    return in.sees("GROUPING", "SETS")
        || (in.has(Feature.ROLLUP_AND_CUBE) && (in.sees("ROLLUP", "(") || in.sees("CUBE", "(")));
  }

  private Expr groupingElement() throws SQLException {
    if (!seesGroupingSets()) {
      return expressions.expression();
    }
    in.next();
    in.accept("SETS");
    int start = in.position();
    List<Expr> elements = new ArrayList<>();
    in.descend();
    in.expect("(");
    do {
      elements.add(groupingElement());
    } while (in.accept(","));
    in.expect(")");
    in.ascend();
    return new Expr.Row(in.since(start), elements);
  }

  List<Dml.Item> items() throws SQLException {
    List<Dml.Item> items = new ArrayList<>();
    do {
      int start = in.position();
      Expr expr = expressions.expression();
      String alias = aliasName();
      items.add(new Dml.Item(in.since(start), expr, alias));
    } while (in.accept(","));
    return items;
  }

  @Nullable String aliasName() throws SQLException {
    if (in.accept("AS")) {
      return in.peek().kind() == Kind.STRING ? in.string() : in.name();
    }
    if (in.peek().kind() == Kind.STRING) {
      return in.string();
    }
    return in.peek().isName() && !seesClause() ? in.name() : null;
  }

  private boolean seesClause() {
    boolean reserved = in.has(Feature.RESERVED_PAGING_WORDS);
    return in.seesAny(CLAUSE_WORDS)
        || (in.sees("WINDOW") && in.peek(2).is("AS"))
        || (reserved && (in.sees("OFFSET") || in.sees("FETCH") || in.sees("LOCK", "IN")))
        || seesIndexHint();
  }

  boolean seesIndexHint() {
    return in.seesAny(HINT_VERBS) && (in.peek(1).is("INDEX") || in.peek(1).is("KEY"));
  }

  List<Dml.Order> orderBy() throws SQLException {
    List<Dml.Order> terms = new ArrayList<>();
    in.expect("ORDER", "BY");
    do {
      Expr expr = expressions.expression();
      boolean descending = in.sees("DESC") || in.accept("USING", ">");
      in.accept("USING", "<");
      in.acceptAny("ASC", "DESC");
      Boolean nullsFirst = null;
      if (in.accept("NULLS")) {
        nullsFirst = in.next().is("FIRST");
      }
      terms.add(new Dml.Order(expr, descending, nullsFirst));
    } while (in.accept(","));
    return terms;
  }

  Dml.Paging paging() throws SQLException {
    int start = in.position();
    List<Dml.Order> order = in.sees("ORDER") ? orderBy() : List.of();
    Span orderSpan = in.since(start);
    Expr limit = null;
    Expr offset = null;
    boolean plain = true;
    while (true) {
      if (in.accept("LIMIT")) {
        limit = in.accept("ALL") ? null : expressions.expression();
        if (in.accept(",")) {
          offset = limit;
          limit = expressions.expression();
        }
      } else if (in.accept("OFFSET")) {
        offset = expressions.expression();
        in.acceptAny("ROW", "ROWS");
      } else if (in.accept("FETCH")) {
        in.acceptAny("FIRST", "NEXT");
        boolean one = in.sees("ROW") || in.sees("ROWS");
        limit =
            one
                ? new Expr.Constant(in.since(in.position()), Argument.Literal.of(1))
                : expressions.operations();
        in.acceptAny("ROW", "ROWS");
        plain = !in.accept("WITH", "TIES");
        in.accept("ONLY");
      } else {
        return new Dml.Paging(orderSpan, order, in.since(orderSpan.to()), limit, offset, plain);
      }
    }
  }

  private void lock() throws SQLException {
    while (true) {
      if (in.accept("OF")) {
        do {
          in.qualifiedName();
        } while (in.accept(","));
      } else if (in.accept("WAIT") || in.seesAny(LOCK_WORDS)) {
        in.next();
      } else {
        return;
      }
    }
  }
}
