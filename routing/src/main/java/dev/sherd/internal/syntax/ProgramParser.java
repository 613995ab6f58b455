package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Program.Block;
import dev.sherd.internal.syntax.Program.Declaration;
import dev.sherd.internal.syntax.Program.If;
import dev.sherd.internal.syntax.Program.Jump;
import dev.sherd.internal.syntax.Program.Loop;
import dev.sherd.internal.syntax.Program.ReturnQuery;
import dev.sherd.internal.syntax.Program.Run;
import dev.sherd.internal.syntax.Program.Statement;
import dev.sherd.internal.syntax.Program.Step;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the parsers of the servers' procedural languages share. */
abstract class ProgramParser {
  private static final Set<String> LIST_ENDS =
      Words.of("END ELSE ELSIF ELSEIF EXCEPTION WHEN UNTIL");

  final TokenReader in;
  final Tokens tokens;
  private final List<String> statements = new ArrayList<>();

  ProgramParser(TokenReader in) {
    this.in = in;
    this.tokens = in.tokens();
  }

  /** Reads one statement, without its semicolon. */
  abstract Step step() throws SQLException;

  /** Reads what may come before the body. */
  abstract Program.Clash clash() throws SQLException;

  /** A query that tells whether the expression is true. */
  abstract String condition(String expression);

  /** What a CASE does if none of its branches applies. */
  abstract Step noCase();

  /** Whether a query's INTO is at this position. */
  abstract boolean isInto(int position);

  Program program() throws SQLException {
    Program.Clash clash = clash();
    Step body = step();
    in.accept(";");
    in.expectEnd();
    return new Program(
        body instanceof Block block ? block : Block.of(List.of(body)), statements, clash);
  }

  /** Reads the body of a function in SQL. */
  Program plainStatements() throws SQLException {
    List<Step> steps = new ArrayList<>();
    boolean atomic = in.accept("BEGIN", "ATOMIC");
    while (!in.atEnd() && !(atomic && in.accept("END"))) {
      String sql = noted(in.accept("RETURN") ? "SELECT " + upTo(";") : upTo(";"));
      while (in.accept(";")) {
        // An empty statement does nothing.
      }
      Statement statement = new Statement(sql, false);
      steps.add(
          in.atEnd() || in.sees("END")
              ? new ReturnQuery(statement)
              : new Run(statement, List.of(), false));
    }
    return new Program(Block.of(steps), statements, Program.Clash.COLUMN);
  }

  final List<Step> steps() throws SQLException {
    List<Step> steps = new ArrayList<>();
    in.descend();
    while (!in.seesAny(LIST_ENDS)) {
      steps.add(step());
      in.expect(";");
    }
    in.ascend();
    return steps;
  }

  /** Reads from after IF. */
  final Step branch() throws SQLException {
    String condition = condition(expression("THEN"));
    in.expect("THEN");
    List<Step> then = steps();
    if (in.acceptAny("ELSIF", "ELSEIF")) {
      in.descend();
      Step next = branch();
      in.ascend();
      return new If(condition, then, List.of(next));
    }
    List<Step> otherwise = in.accept("ELSE") ? steps() : List.of();
    in.expect("END", "IF");
    return new If(condition, then, otherwise);
  }

  /** Reads from after CASE. One query picks the branch, so that the operand is evaluated once. */
  final Step choice(String variableType) throws SQLException {
    String operand = in.sees("WHEN") ? "" : expression("WHEN");
    StringBuilder picker = new StringBuilder("CASE " + operand);
    List<List<Step>> branches = new ArrayList<>();
    while (in.accept("WHEN")) {
      do {
        picker
            .append(" WHEN ")
            .append(expression("THEN", ","))
            .append(" THEN ")
            .append(branches.size());
      } while (in.accept(","));
      in.expect("THEN");
      branches.add(steps());
    }
    List<Step> rest = in.accept("ELSE") ? steps() : List.of(noCase());
    in.expect("END", "CASE");
    for (int i = branches.size() - 1; i >= 0; i--) {
      rest = List.of(new If(condition("sherd_branch = " + i), branches.get(i), rest));
    }
    return new Block(
        "",
        List.of(new Declaration("sherd_branch", variableType, picker + " END")),
        rest,
        List.of());
  }

  /** A loop that runs while the expression is true. */
  final Step whileLoop(String label, String expression, List<Step> steps) {
    return new Loop(
        label, List.of(new If(condition(expression), steps, List.of(new Jump("", false)))));
  }

  /** Reads plain SQL, and takes its INTO clause out. */
  final Step sql() throws SQLException {
    int start = in.position();
    Edits edits = new Edits(tokens);
    List<List<String>> into = List.of();
    boolean strict = false;
    while (!in.atEnd() && !in.sees(";")) {
      int at = in.position();
      if (into.isEmpty() && in.sees("INTO") && isInto(at)) {
        in.next();
        strict = in.accept("STRICT");
        into = targets();
        edits.replace(in.since(at), "");
      } else {
        in.skip();
      }
    }
    return new Run(new Statement(noted(edits.render(in.since(start))), false), into, strict);
  }

  final List<List<String>> targets() throws SQLException {
    List<List<String>> targets = new ArrayList<>();
    do {
      targets.add(target());
    } while (in.accept(","));
    return targets;
  }

  final List<String> target() throws SQLException {
    return in.peek().kind() == Token.Kind.VARIABLE ? List.of(in.next().text()) : in.qualifiedName();
  }

  /** Skips the label that may follow the END of a block or a loop. */
  final void skipEndLabel() throws SQLException {
    if (in.peek().isName()) {
      in.next();
    }
  }

  /** The text up to one of these words, or to the end of the statement. */
  final String expression(String... ends) throws SQLException {
    String text = upTo(ends);
    noted("SELECT " + text);
    return text;
  }

  final String upTo(String... ends) throws SQLException {
    int start = in.position();
    int cases = 0;
    while (!in.atEnd()
        && !in.sees(";")
        && (cases > 0 || !List.of(ends).contains(in.peek().word()))) {
      cases += in.sees("CASE") ? 1 : in.sees("END") ? -1 : 0;
      in.skip();
    }
    if (in.position() == start) {
      throw in.unexpected("an expression");
    }
    return tokens.text(in.since(start));
  }

  final String noted(String sql) {
    statements.add(sql);
    return sql;
  }

  /** Reads the list of a GET DIAGNOSTICS, given the variable that holds each item. */
  final Step diagnostics(Map<String, String> items) throws SQLException {
    List<Step> steps = new ArrayList<>();
    do {
      List<String> target = target();
      in.acceptAny("=", ":=");
      String value = items.get(in.peek().word());
      if (value == null) {
        throw unsupported();
      }
      in.next();
      steps.add(new Program.Assign(target, value));
    } while (in.accept(","));
    return Block.of(steps);
  }

  /** The error for a statement that the language has, and Sherd does not run. */
  final SQLException unsupported() {
    return SqlState.SYNTAX.error("Sherd does not run its " + in.peek().text() + ".");
  }
}
