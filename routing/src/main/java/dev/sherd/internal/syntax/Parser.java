package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax.Feature;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses a query or a write, to its last token. What it does not know is a syntax error. */
public final class Parser {
  private static final Set<String> STARTS =
      Set.of("SELECT", "WITH", "VALUES", "TABLE", "(", "INSERT", "REPLACE", "UPDATE", "DELETE");
  private static final Set<String> MODIFIERS =
      Set.of("LOW_PRIORITY", "HIGH_PRIORITY", "QUICK", "IGNORE");

  private final TokenReader in;
  private final QueryParser queries;
  private final ExprParser expressions;

  private Parser(Tokens tokens, Edits longhand) {
    in = new TokenReader(tokens);
    queries = new QueryParser(in, longhand);
    expressions = queries.expressions();
  }

  /** Whether the statement starts like a query or a write. */
  public static boolean handles(Tokens tokens) {
    return STARTS.contains(tokens.get(0).word());
  }

  /**
   * Parses a whole statement.
   *
   * @param longhand takes the ordinary form of each shorthand, such as {@code TABLE t}. If it gets
   *     any, the tree is of no use, and the edited text must be parsed
   */
  public static Dml parse(Tokens tokens, Edits longhand) throws SQLException {
    Parser parser = new Parser(tokens, longhand);
    Dml statement = parser.statement();
    parser.in.expectEnd();
    return statement;
  }

  public static Expr parseExpression(Tokens tokens) throws SQLException {
    Parser parser = new Parser(tokens, new Edits(tokens));
    Expr expr = parser.expressions.expression();
    parser.in.expectEnd();
    return expr;
  }

  /** Moves the reader past the operand ahead of it, such as the value after DEFAULT. */
  public static void skipOperand(TokenReader in) throws SQLException {
    new QueryParser(in, new Edits(in.tokens())).expressions().defaultValue();
  }

  private Dml statement() throws SQLException {
    Dml.With with = queries.with();
    return switch (in.peek().word()) {
      case "INSERT", "REPLACE" -> insert(with);
      case "UPDATE" -> update(with);
      case "DELETE" -> delete(with);
      default -> queries.query(with);
    };
  }

  /** Reads the verb's modifiers, and returns what they do with a conflicting row. */
  private Insert.Conflict modifiers() throws SQLException {
    Insert.Conflict conflict =
        in.next().is("REPLACE") ? Insert.Conflict.REPLACE : Insert.Conflict.FAIL;
    if (in.accept("OR")) {
      Token action = in.next();
      return action.is("REPLACE")
          ? Insert.Conflict.REPLACE
          : action.is("IGNORE") ? Insert.Conflict.SKIP : conflict;
    }
    while (in.has(Feature.WRITE_MODIFIERS) && in.seesAny(MODIFIERS)) {
      conflict = in.next().is("IGNORE") ? Insert.Conflict.SKIP : conflict;
    }
    return conflict;
  }

  private Insert insert(Dml.With with) throws SQLException {
    int start = in.position();
    Insert.Conflict conflict = modifiers();
    in.accept("INTO");
    Span verb = in.since(start);
    From.Named target = insertTarget();
    List<String> columns = null;
    List<String> parts = new ArrayList<>();
    if (in.accept("(", ")")) {
      columns = List.of();
    } else if (in.sees("(") && !expressions.seesQuery()) {
      columns = new ArrayList<>();
      in.expect("(");
      do {
        columns.add(in.name());
        parts.add(part());
      } while (in.accept(","));
      in.expect(")");
    }
    Insert.Overriding overriding =
        in.accept("OVERRIDING", "SYSTEM", "VALUE")
            ? Insert.Overriding.SYSTEM
            : in.accept("OVERRIDING", "USER", "VALUE")
                ? Insert.Overriding.USER
                : Insert.Overriding.NONE;
    List<List<Expr>> rows = new ArrayList<>();
    Query query = null;
    if (in.accept("DEFAULT", "VALUES")) {
      columns = List.of();
      rows.add(List.of());
    } else if (in.accept("SET")) {
      List<Dml.Assignment> values = assignments();
      columns = values.stream().map(value -> value.columns().get(0).last()).toList();
      rows.add(values.stream().map(Dml.Assignment::value).toList());
    } else if (in.accept("VALUE")) {
      do {
        rows.add(expressions.row().items());
      } while (in.accept(","));
    } else {
      query = queries.query();
      if (query.body() instanceof Query.Values values && values.span().equals(query.span())) {
        values.rows().forEach(row -> rows.add(row.items()));
        query = null;
      }
    }
    int tailStart = in.position();
    String rowAlias = in.accept("AS") ? in.name() : "excluded";
    List<Dml.Assignment> assignments = new ArrayList<>();
    List<Expr> conditions = new ArrayList<>();
    while (in.sees("ON")) {
      upsert(assignments, conditions);
      conflict = assignments.isEmpty() ? Insert.Conflict.SKIP : Insert.Conflict.UPDATE;
    }
    Span tail = in.since(tailStart);
    List<Dml.Item> returning = returning();
    return new Insert(
        in.since(0),
        with,
        verb,
        target,
        columns,
        parts,
        overriding,
        rows,
        query,
        conflict,
        tail,
        assignments,
        conditions,
        rowAlias,
        in.since(tail.to()),
        returning);
  }

  /** The subscripts and fields after a written column's name, if any. */
  private String part() throws SQLException {
    int start = in.position();
    while (in.has(Feature.PARTS_AS_TARGETS) && (in.sees("[") || in.accept("."))) {
      in.skip();
    }
    return in.tokens().text(in.since(start));
  }

  private From.Named insertTarget() throws SQLException {
    int start = in.position();
    List<String> name = in.qualifiedName();
    Span nameSpan = in.since(start);
    String alias = in.accept("AS") ? in.name() : null;
    return new From.Named(
        in.since(start),
        nameSpan,
        name,
        new From.Alias(in.since(nameSpan.to()), alias, List.of()),
        in.since(in.position()));
  }

  private void upsert(List<Dml.Assignment> assignments, List<Expr> conditions) throws SQLException {
    if (in.accept("ON", "DUPLICATE", "KEY", "UPDATE")) {
      assignments.addAll(assignments());
      return;
    }
    in.expect("ON", "CONFLICT");
    if (in.accept("ON", "CONSTRAINT")) {
      in.name();
    } else if (in.sees("(")) {
      in.skip();
    }
    if (in.accept("WHERE")) {
      conditions.add(expressions.expression());
    }
    if (!in.accept("DO", "NOTHING")) {
      in.expect("DO", "UPDATE", "SET");
      assignments.addAll(assignments());
      if (in.accept("WHERE")) {
        conditions.add(expressions.expression());
      }
    }
  }

  private List<Dml.Assignment> assignments() throws SQLException {
    List<Dml.Assignment> assignments = new ArrayList<>();
    do {
      int start = in.position();
      List<Expr.Name> columns = new ArrayList<>();
      boolean several = in.accept("(");
      do {
        int nameStart = in.position();
        List<String> name =
            in.has(Feature.PARTS_AS_TARGETS) ? List.of(in.name()) : in.qualifiedName();
        columns.add(new Expr.Name(in.since(nameStart), name));
        var unused = part();
      } while (several && in.accept(","));
      if (several) {
        in.expect(")");
      }
      in.expect("=");
      Expr value = expressions.expression();
      if (value.bare() instanceof Expr.Row row && several && row.items().size() == columns.size()) {
        for (int i = 0; i < columns.size(); i++) {
          assignments.add(
              new Dml.Assignment(in.since(start), List.of(columns.get(i)), row.items().get(i)));
        }
      } else {
        assignments.add(new Dml.Assignment(in.since(start), columns, value));
      }
    } while (in.accept(","));
    return assignments;
  }

  private Change update(Dml.With with) throws SQLException {
    int start = in.position();
    modifiers();
    Span verb = in.since(start);
    List<From> sources = new ArrayList<>(List.of(queries.sources().list()));
    in.expect("SET");
    List<Dml.Assignment> assignments = assignments();
    if (in.accept("FROM")) {
      sources.add(queries.sources().list());
    }
    return change(with, verb, List.of(), sources, assignments);
  }

  private Change delete(Dml.With with) throws SQLException {
    int start = in.position();
    modifiers();
    boolean from = in.accept("FROM");
    Span verb = in.since(start);
    From.Named first = queries.sources().named(false);
    if (in.has(Feature.MULTI_TABLE_WRITES) && (!from || in.peek().word().matches("USING|[,.]"))) {
      in.moveTo(verb.to());
      List<Expr.Name> targets = new ArrayList<>();
      do {
        int nameStart = in.position();
        List<String> name = in.qualifiedName();
        targets.add(new Expr.Name(in.since(nameStart), name));
        in.accept(".", "*");
      } while (in.accept(","));
      in.expect(from ? "USING" : "FROM");
      return change(with, verb, targets, List.of(queries.sources().list()), List.of());
    }
    if (!from) {
      throw in.unexpected("FROM");
    }
    List<From> sources =
        in.accept("USING") ? List.of(first, queries.sources().list()) : List.of(first);
    return change(with, verb, List.of(), sources, List.of());
  }

  private Change change(
      Dml.With with,
      Span verb,
      List<Expr.Name> targets,
      List<From> sources,
      List<Dml.Assignment> assignments)
      throws SQLException {
    Expr where = in.accept("WHERE") ? expressions.expression() : null;
    // SQLite puts RETURNING before ORDER BY, and MariaDB after LIMIT.
    boolean returnsFirst = in.sees("RETURNING");
    Dml.Paging paging = returnsFirst ? null : queries.paging();
    int returningStart = in.position();
    List<Dml.Item> returning = returning();
    Span returningSpan = in.since(returningStart);
    paging = paging == null ? queries.paging() : paging;
    return new Change(
        in.since(0),
        with,
        verb,
        targets,
        sources,
        assignments,
        where,
        returningSpan,
        returning,
        paging);
  }

  private List<Dml.Item> returning() throws SQLException {
    return in.accept("RETURNING") ? queries.items() : List.of();
  }
}
