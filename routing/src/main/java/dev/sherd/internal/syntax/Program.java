package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The body of a routine, a trigger or a DO block, as far as Sherd can run it. Expressions and SQL
 * stay text, for the backend to evaluate.
 */
public record Program(Block body, List<String> statements, Clash clash) {
  /** Which is meant by a name that is both a column's and a variable's. */
  public enum Clash {
    COLUMN,
    VARIABLE,
    ERROR
  }

  /** What a body is written in. */
  public enum Language {
    PLPGSQL,
    /** The compound statements of MariaDB and MySQL, of which SQLite's triggers use a part. */
    PSM,
    /** Plain statements, of which the last gives the result. */
    SQL,
    OTHER
  }

  /**
   * Parses a body.
   *
   * @throws SQLException if it has something that Sherd cannot run, which the message names
   */
  public static Program of(Language language, String body, Syntax syntax) throws SQLException {
    if (language == Language.OTHER) {
      throw SqlState.SYNTAX.error("It is in a language that Sherd does not read.");
    }
    TokenReader in =
        new TokenReader(Tokens.of(Shape.escapeMarkers(Tokens.of(body, syntax)), syntax));
    ProgramParser parser = language == Language.PLPGSQL ? new PlPgSqlParser(in) : new PsmParser(in);
    return language == Language.SQL ? parser.plainStatements() : parser.program();
  }

  /** The program of a DO statement. It fails as {@link #of} does. */
  public static Program ofBlock(Tokens statement) throws SQLException {
    TokenReader in = new TokenReader(statement);
    in.expect("DO");
    skipLanguage(in);
    String body = in.code();
    skipLanguage(in);
    in.expectEnd();
    return of(Language.PLPGSQL, body, statement.syntax());
  }

  private static void skipLanguage(TokenReader in) throws SQLException {
    if (in.accept("LANGUAGE") && !in.next().text().matches("(?i)['\"]?plpgsql['\"]?")) {
      throw in.unexpected("plpgsql");
    }
  }

  /** One statement of a program. */
  public sealed interface Step {}

  /**
   * Statements with their own variables and handlers.
   *
   * @param label empty if there is none
   */
  public record Block(
      String label, List<Declaration> variables, List<Step> steps, List<Handler> handlers)
      implements Step {
    static Block of(List<Step> steps) {
      return new Block("", List.of(), steps, List.of());
    }
  }

  /** A variable, with the expression that it starts as. */
  public record Declaration(String name, String type, @Nullable String initial, boolean required) {
    Declaration(String name, String type, @Nullable String initial) {
      this(name, type, initial, false);
    }
  }

  /**
   * What to do about errors.
   *
   * @param conditions the starts of SQLStates, or a vendor's code after a {@code #}
   */
  public record Handler(List<String> conditions, Action action, List<Step> steps) {
    /** What becomes of the block. */
    public enum Action {
      /** Its work is taken back, and it ends. */
      UNDO,
      EXIT,
      CONTINUE
    }
  }

  /**
   * Where rows come from.
   *
   * @param dynamic whether {@code sql} is a query for the statement's text and then its values
   */
  public record Statement(String sql, boolean dynamic) {}

  /** Gives a variable, or a field of one, a value. */
  public record Assign(List<String> target, String value) implements Step {}

  /**
   * Runs a statement.
   *
   * @param into the variables that take its first row
   * @param strict whether it must give exactly one
   */
  public record Run(Statement statement, List<List<String>> into, boolean strict) implements Step {}

  /** Runs a query, and drops its rows. */
  public record Perform(String query) implements Step {}

  /** A branch, on the value of a query. */
  public record If(String condition, List<Step> then, List<Step> otherwise) implements Step {}

  /** Repeats its steps until one leaves it. */
  public record Loop(String label, List<Step> steps) implements Step {}

  /** Runs its steps for each row. */
  public record Each(String label, List<List<String>> into, Statement rows, List<Step> steps)
      implements Step {}

  /**
   * Leaves a block or a loop, or begins a loop's next round.
   *
   * @param label empty for the innermost loop
   */
  public record Jump(String label, boolean again) implements Step {}

  /** Ends the program. */
  public record Return(@Nullable String value) implements Step {}

  /** Adds a row to the result: this value, or else the output parameters. */
  public record ReturnNext(@Nullable String value) implements Step {}

  /** Adds a statement's rows to the result. */
  public record ReturnQuery(Statement rows) implements Step {}

  /**
   * Has the backend raise an error or a notice. With no texts, it raises the handled error again.
   *
   * @param texts the statement's parts, with a value between each two
   */
  public record Raise(List<String> texts, List<String> values) implements Step {}

  /**
   * A query of a SQLite trigger. In place of each RAISE it gives {@link #MARK}, the kind, a space
   * and the message.
   */
  public record Check(String query) implements Step {
    public static final String MARK = "\1raise ";
  }

  /** Reads a cursor's rows. */
  public record Open(String cursor, String query) implements Step {}

  /** Takes a cursor's next row. */
  public record Fetch(String cursor, List<List<String>> into) implements Step {}
}
