package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A PL/pgSQL block that has no variables and no loops, such as the guard of a migration.
 *
 * @param handlers its EXCEPTION clause
 */
public record DoBlock(List<Step> steps, List<Handler> handlers) {
  private static final Set<String> DDL =
      Words.of("CREATE ALTER DROP TRUNCATE COMMENT GRANT REVOKE");
  private static final Set<String> WRITES = Words.of("INSERT UPDATE DELETE MERGE");
  private static final Set<String> LIST_ENDS = Words.of("END ELSE ELSIF ELSEIF EXCEPTION WHEN");

  /** The SQLState of each condition, or its start for a class of them. */
  private static final Map<String, String> CONDITIONS =
      Map.ofEntries(
          Map.entry("OTHERS", ""),
          Map.entry("DEPENDENT_OBJECTS_STILL_EXIST", "2BP01"),
          Map.entry("INTEGRITY_CONSTRAINT_VIOLATION", "23"),
          Map.entry("NOT_NULL_VIOLATION", "23502"),
          Map.entry("FOREIGN_KEY_VIOLATION", "23503"),
          Map.entry("UNIQUE_VIOLATION", "23505"),
          Map.entry("CHECK_VIOLATION", "23514"),
          Map.entry("INVALID_SCHEMA_NAME", "3F"),
          Map.entry("INSUFFICIENT_PRIVILEGE", "42501"),
          Map.entry("DUPLICATE_COLUMN", "42701"),
          Map.entry("UNDEFINED_COLUMN", "42703"),
          Map.entry("UNDEFINED_OBJECT", "42704"),
          Map.entry("DUPLICATE_OBJECT", "42710"),
          Map.entry("DUPLICATE_FUNCTION", "42723"),
          Map.entry("UNDEFINED_FUNCTION", "42883"),
          Map.entry("UNDEFINED_TABLE", "42P01"),
          Map.entry("DUPLICATE_SCHEMA", "42P06"),
          Map.entry("DUPLICATE_TABLE", "42P07"),
          Map.entry("INVALID_TABLE_DEFINITION", "42P16"),
          Map.entry("RAISE_EXCEPTION", "P0001"));

  /** One statement of a block. */
  public sealed interface Step {}

  /** A statement of plain SQL. */
  public record Sql(Tokens tokens) implements Step {
    public boolean isDdl() {
      return DDL.contains(tokens.get(0).word());
    }
  }

  /** A RAISE that reads no table. By itself, the word raises the handler's error again. */
  public record Raise(Tokens tokens) implements Step {}

  /** An IF, whose condition is a query. An ELSIF is an IF among the others. */
  public record If(Sql condition, List<Step> then, List<Step> otherwise) implements Step {}

  /** A block within another. */
  public record Nested(DoBlock block) implements Step {}

  /** What to do about errors whose SQLState starts with one of these. */
  public record Handler(List<String> states, List<Step> steps) {}

  /** Null if the DO statement has more of PL/pgSQL in it, or is malformed. */
  public static @Nullable DoBlock of(Tokens statement) {
    try {
      TokenReader outer = new TokenReader(statement);
      outer.expect("DO");
      skipLanguage(outer);
      TokenReader in = new TokenReader(code(outer));
      skipLanguage(outer);
      outer.expectEnd();

      in.accept("DECLARE");
      DoBlock block = block(in);
      in.accept(";");
      in.expectEnd();
      return in.tokens().words(in.tokens().all()).matches(".* (FOUND|RETURNING)( .*)?")
          ? null
          : block;
    } catch (SQLException beyondThisParser) {
      return null;
    }
  }

  /** Every statement and condition, on any path. */
  public Stream<Sql> sql() {
    return Stream.concat(sqlOf(steps), handlers.stream().flatMap(each -> sqlOf(each.steps)));
  }

  private static Stream<Sql> sqlOf(List<Step> steps) {
    return steps.stream()
        .flatMap(
            step -> {
              if (step instanceof If branch) {
                return Stream.concat(
                    Stream.of(branch.condition),
                    Stream.concat(sqlOf(branch.then), sqlOf(branch.otherwise)));
              }
              if (step instanceof Nested nested) {
                return nested.block.sql();
              }
              return step instanceof Sql sql ? Stream.of(sql) : Stream.<Sql>empty();
            });
  }

  private static void skipLanguage(TokenReader in) throws SQLException {
    if (in.accept("LANGUAGE") && !in.next().text().matches("(?i)['\"]?plpgsql['\"]?")) {
      throw in.unexpected("plpgsql");
    }
  }

  /** The content of the next string. */
  private static Tokens code(TokenReader in) throws SQLException {
    String literal = in.peek().text();
    Syntax syntax = in.tokens().syntax();
    if (in.peek().kind() != Token.Kind.STRING || !literal.startsWith("$")) {
      return Tokens.of(in.string(), syntax);
    }
    in.next();
    int tag = literal.indexOf('$', 1) + 1;
    return Tokens.of(literal.substring(tag, literal.length() - tag), syntax);
  }

  private static DoBlock block(TokenReader in) throws SQLException {
    in.expect("BEGIN");
    List<Step> steps = steps(in);
    List<Handler> handlers = new ArrayList<>();
    if (in.accept("EXCEPTION")) {
      do {
        in.expect("WHEN");
        List<String> states = new ArrayList<>();
        do {
          states.add(state(in));
        } while (in.accept("OR"));
        in.expect("THEN");
        handlers.add(new Handler(states, steps(in)));
      } while (in.sees("WHEN"));
    }
    in.expect("END");
    return new DoBlock(steps, handlers);
  }

  private static String state(TokenReader in) throws SQLException {
    String state =
        in.accept("SQLSTATE")
            ? in.string().replaceFirst("000$", "")
            : CONDITIONS.get(in.next().word());
    if (state == null) {
      throw in.unexpected("a known condition");
    }
    return state;
  }

  private static List<Step> steps(TokenReader in) throws SQLException {
    List<Step> steps = new ArrayList<>();
    in.descend();
    while (!in.seesAny(LIST_ENDS)) {
      if (!in.accept("NULL")) {
        steps.add(step(in));
      }
      in.expect(";");
    }
    in.ascend();
    return steps;
  }

  private static Step step(TokenReader in) throws SQLException {
    if (in.sees("BEGIN")) {
      return new Nested(block(in));
    }
    if (in.accept("IF")) {
      If branch = branch(in);
      in.expect("END", "IF");
      return branch;
    }
    if (in.accept("PERFORM")) {
      return query(upTo(";", in));
    }

    Tokens tokens = in.accept("EXECUTE") ? onlyStatement(code(in), in) : upTo(";", in);
    String verb = tokens.get(0).word();
    if (verb.equals("RAISE") && !tokens.words(tokens.all()).contains("(")) {
      return new Raise(tokens);
    }
    if (!DDL.contains(verb) && !WRITES.contains(verb)) {
      throw in.unexpected("plain SQL");
    }
    return new Sql(tokens);
  }

  private static Tokens onlyStatement(Tokens text, TokenReader in) throws SQLException {
    List<Tokens> statements = text.statements();
    if (statements.size() != 1) {
      throw in.unexpected("one statement");
    }
    return statements.get(0);
  }

  private static If branch(TokenReader in) throws SQLException {
    Sql condition = query(upTo("THEN", in));
    in.expect("THEN");
    List<Step> then = steps(in);
    if (in.acceptAny("ELSIF", "ELSEIF")) {
      in.descend();
      If next = branch(in);
      in.ascend();
      return new If(condition, then, List.of(next));
    }
    return new If(condition, then, in.accept("ELSE") ? steps(in) : List.of());
  }

  private static Sql query(Tokens rest) throws SQLException {
    return new Sql(Tokens.of("SELECT " + rest.text(), rest.syntax()));
  }

  private static Tokens upTo(String end, TokenReader in) throws SQLException {
    int start = in.position();
    while (!in.sees(end)) {
      in.skip();
    }
    return Tokens.of(in.tokens().text(in.since(start)), in.tokens().syntax());
  }
}
