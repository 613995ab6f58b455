package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Program.Assign;
import dev.sherd.internal.syntax.Program.Block;
import dev.sherd.internal.syntax.Program.Declaration;
import dev.sherd.internal.syntax.Program.Each;
import dev.sherd.internal.syntax.Program.Handler;
import dev.sherd.internal.syntax.Program.If;
import dev.sherd.internal.syntax.Program.Jump;
import dev.sherd.internal.syntax.Program.Loop;
import dev.sherd.internal.syntax.Program.Perform;
import dev.sherd.internal.syntax.Program.Raise;
import dev.sherd.internal.syntax.Program.Return;
import dev.sherd.internal.syntax.Program.ReturnNext;
import dev.sherd.internal.syntax.Program.ReturnQuery;
import dev.sherd.internal.syntax.Program.Run;
import dev.sherd.internal.syntax.Program.Statement;
import dev.sherd.internal.syntax.Program.Step;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses PL/pgSQL, without cursors and transaction control. */
final class PlPgSqlParser extends ProgramParser {
  private static final Set<String> UNSUPPORTED = Words.of("OPEN FETCH MOVE CLOSE COMMIT ROLLBACK");
  private static final Set<String> QUERIES =
      Words.of("SELECT WITH VALUES TABLE INSERT UPDATE DELETE EXECUTE");

  /** The SQLState of each condition, or its start for a class of them. */
  private static final Map<String, String> CONDITIONS =
      Map.ofEntries(
          Map.entry("OTHERS", ""),
          Map.entry("CARDINALITY_VIOLATION", "21"),
          Map.entry("DATA_EXCEPTION", "22"),
          Map.entry("STRING_DATA_RIGHT_TRUNCATION", "22001"),
          Map.entry("NUMERIC_VALUE_OUT_OF_RANGE", "22003"),
          Map.entry("DIVISION_BY_ZERO", "22012"),
          Map.entry("INVALID_PARAMETER_VALUE", "22023"),
          Map.entry("INVALID_TEXT_REPRESENTATION", "22P02"),
          Map.entry("INTEGRITY_CONSTRAINT_VIOLATION", "23"),
          Map.entry("NOT_NULL_VIOLATION", "23502"),
          Map.entry("FOREIGN_KEY_VIOLATION", "23503"),
          Map.entry("UNIQUE_VIOLATION", "23505"),
          Map.entry("CHECK_VIOLATION", "23514"),
          Map.entry("DEPENDENT_OBJECTS_STILL_EXIST", "2BP01"),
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
          Map.entry("LOCK_NOT_AVAILABLE", "55P03"),
          Map.entry("RAISE_EXCEPTION", "P0001"),
          Map.entry("NO_DATA_FOUND", "P0002"),
          Map.entry("TOO_MANY_ROWS", "P0003"));

  PlPgSqlParser(TokenReader in) {
    super(in);
  }

  @Override
  String condition(String expression) {
    return "SELECT " + expression;
  }

  @Override
  Step noCase() {
    return new Raise(List.of("RAISE case_not_found USING MESSAGE = 'case not found'"), List.of());
  }

  @Override
  boolean isInto(int position) {
    return !tokens.get(position - 1).is("INSERT") && !tokens.get(position - 1).is("MERGE");
  }

  @Override
  Step step() throws SQLException {
    String label = "";
    if (in.accept("<<")) {
      label = in.name();
      in.expect(">>");
    }
    Step assignment = assignment();
    if (assignment != null) {
      return assignment;
    }
    if (in.sees("DECLARE") || in.sees("BEGIN")) {
      return block(label);
    }
    if (in.seesAny(UNSUPPORTED) || !in.peek().isName()) {
      throw unsupported();
    }
    if (in.sees("LOOP")) {
      return new Loop(label, loopBody());
    }
    int start = in.position();
    return switch (in.next().word()) {
      case "NULL" -> Block.of(List.of());
      case "IF" -> branch();
      case "CASE" -> choice("integer");
      case "WHILE" -> whileLoop(label, expression("LOOP"), loopBody());
      case "FOR" -> forLoop(label);
      case "FOREACH" -> eachElement(label);
      case "EXIT", "CONTINUE" -> jump(tokens.get(start).is("CONTINUE"));
      case "RETURN" -> returning();
      case "PERFORM" -> new Perform("SELECT " + expression());
      case "RAISE" -> raise();
      case "ASSERT" -> assertion();
      case "GET" -> diagnostics();
      case "EXECUTE" -> execute();
      default -> {
        in.moveTo(start);
        yield sql();
      }
    };
  }

  private @Nullable Step assignment() throws SQLException {
    int start = in.position();
    if (in.peek().isName() || in.peek().kind() == Token.Kind.VARIABLE) {
      List<String> target = target();
      if (in.acceptAny(":=", "=")) {
        return new Assign(target, expression());
      }
      if (in.sees("[")) {
        throw SqlState.SYNTAX.error("Sherd does not run its assignment to an array's element.");
      }
    }
    in.moveTo(start);
    return null;
  }

  private Step block(String label) throws SQLException {
    List<Declaration> variables = new ArrayList<>();
    while (!in.accept("BEGIN")) {
      if (!in.accept("DECLARE")) {
        variables.add(declaration());
      }
    }
    List<Step> steps = steps();
    List<Handler> handlers = new ArrayList<>();
    if (in.accept("EXCEPTION")) {
      while (in.accept("WHEN")) {
        List<String> states = new ArrayList<>();
        do {
          states.add(state());
        } while (in.accept("OR"));
        in.expect("THEN");
        handlers.add(new Handler(states, Handler.Action.UNDO, steps()));
      }
    }
    in.expect("END");
    skipEndLabel();
    return new Block(label, variables, steps, handlers);
  }

  private Declaration declaration() throws SQLException {
    String name = in.name();
    in.accept("CONSTANT");
    String type = upTo(":=", "=", "DEFAULT", "NOT", "COLLATE", "FOR");
    if (type.equalsIgnoreCase("alias") && in.accept("FOR")) {
      Declaration alias = new Declaration(name, "", upTo());
      in.expect(";");
      return alias;
    }
    boolean required = in.accept("NOT", "NULL");
    if (in.sees("NOT")
        || in.sees("COLLATE")
        || in.sees("FOR")
        || type.equalsIgnoreCase("refcursor")) {
      throw SqlState.SYNTAX.error("Sherd does not run its declaration of " + name + ".");
    }
    String initial = in.acceptAny(":=", "=", "DEFAULT") ? expression() : null;
    in.expect(";");
    return new Declaration(name, type, initial, required);
  }

  private String state() throws SQLException {
    if (in.accept("SQLSTATE")) {
      return in.string().replaceFirst("000$", "");
    }
    String state = CONDITIONS.get(in.peek().word());
    if (state == null) {
      throw unsupported();
    }
    in.next();
    return state;
  }

  private List<Step> loopBody() throws SQLException {
    in.expect("LOOP");
    List<Step> steps = steps();
    in.expect("END", "LOOP");
    skipEndLabel();
    return steps;
  }

  private Step forLoop(String label) throws SQLException {
    List<List<String>> into = targets();
    in.expect("IN");
    if (in.seesAny(QUERIES)
        || (in.sees("(") && QUERIES.contains(in.peek(1).word()) && endsAfterGroup())) {
      return new Each(label, into, statement("LOOP"), loopBody());
    }
    boolean reverse = in.accept("REVERSE");
    // The lexer reads 1..9 as two numbers, so the bounds are split as text.
    String[] bounds = upTo("LOOP", "BY").split("\\.\\.", -1);
    if (bounds.length != 2) {
      throw SqlState.SYNTAX.error("Sherd does not run its loop over a cursor.");
    }
    String step = in.accept("BY") ? expression("LOOP") : "1";
    String numbers =
        "SELECT generate_series(CAST((%s) AS integer), CAST((%s) AS integer), %sCAST((%s) AS integer))"
            .formatted(bounds[0], bounds[1], reverse ? "-" : "", step);
    // The bounds may name a variable that the loop's own hides.
    Declaration counter = new Declaration("sherd_counted", "integer", null);
    Block round =
        new Block(
            "",
            List.of(new Declaration(into.get(0).get(0), "integer", counter.name())),
            loopBody(),
            List.of());
    Step loop =
        new Each(
            label,
            List.of(List.of(counter.name())),
            new Statement(noted(numbers), false),
            List.of(round));
    return new Block("", List.of(counter), List.of(loop), List.of());
  }

  private boolean endsAfterGroup() throws SQLException {
    int start = in.position();
    in.skip();
    boolean ends = !in.peek().text().startsWith(".");
    in.moveTo(start);
    return ends;
  }

  private Step eachElement(String label) throws SQLException {
    List<String> into = target();
    if (!in.accept("IN", "ARRAY")) {
      throw unsupported();
    }
    // The array is worked out once, and array_fill raises null_value_not_allowed for a NULL.
    String elements =
        "SELECT unnest(sherd_array) FROM (SELECT "
            + expression("LOOP")
            + " AS sherd_array OFFSET 0) AS sherd_given WHERE array_fill(1, CASE WHEN sherd_array IS NOT NULL THEN ARRAY[1] END) IS NOT NULL";
    return new Each(label, List.of(into), new Statement(elements, false), loopBody());
  }

  private Step jump(boolean again) throws SQLException {
    Step jump = new Jump(in.sees("WHEN") || in.sees(";") ? "" : in.name(), again);
    return in.accept("WHEN") ? new If(condition(expression()), List.of(jump), List.of()) : jump;
  }

  private Step returning() throws SQLException {
    if (in.accept("QUERY")) {
      return new ReturnQuery(statement(";"));
    }
    boolean next = in.accept("NEXT");
    String value = in.sees(";") ? null : expression();
    return next ? new ReturnNext(value) : new Return(value);
  }

  private Statement statement(String end) throws SQLException {
    if (!in.accept("EXECUTE")) {
      return new Statement(noted(upTo(end)), false);
    }
    String text = expression(end, "USING");
    return dynamic(text, in.accept("USING") ? ", " + expression(end) : "");
  }

  private Statement dynamic(String text, String values) {
    noted("EXECUTE");
    return new Statement("SELECT " + text + values, true);
  }

  private Step execute() throws SQLException {
    String text = expression("INTO", "USING");
    String values = "";
    List<List<String>> into = List.of();
    boolean strict = false;
    while (!in.sees(";")) {
      if (in.accept("USING")) {
        values = ", " + expression("INTO");
      } else {
        in.expect("INTO");
        strict = in.accept("STRICT");
        into = targets();
      }
    }
    return new Run(dynamic(text, values), into, strict);
  }

  private Step raise() throws SQLException {
    if (in.sees(";")) {
      return new Raise(List.of(), List.of());
    }
    List<String> texts = new ArrayList<>();
    List<String> values = new ArrayList<>();
    int start = in.position() - 1;
    boolean options = false;
    while (!in.sees(";")) {
      options |= in.sees("USING");
      Token token = in.next();
      if (options ? token.is("=") || token.is(":=") : token.is(",")) {
        texts.add(tokens.text(in.since(start)));
        values.add(expression(",", "USING"));
        start = in.position();
      }
    }
    texts.add(tokens.text(in.since(start)));
    return new Raise(texts, values);
  }

  private Step assertion() throws SQLException {
    String holds = condition(expression(","));
    String message = in.accept(",") ? expression() : "'assertion failed'";
    return new If(
        holds,
        List.of(),
        List.of(new Raise(List.of("RAISE assert_failure USING MESSAGE =", ""), List.of(message))));
  }

  private Step diagnostics() throws SQLException {
    in.acceptAny("CURRENT", "STACKED");
    in.expect("DIAGNOSTICS");
    return diagnostics(
        Map.of(
            "ROW_COUNT", "sherd_row_count",
            "RETURNED_SQLSTATE", "sqlstate",
            "MESSAGE_TEXT", "sqlerrm",
            "PG_EXCEPTION_DETAIL", "sherd_detail",
            "PG_EXCEPTION_HINT", "sherd_hint",
            "CONSTRAINT_NAME", "sherd_constraint"));
  }

  @Override
  Program.Clash clash() throws SQLException {
    if (!in.accept("#", "VARIABLE_CONFLICT")) {
      return Program.Clash.ERROR;
    }
    return switch (in.next().word()) {
      case "USE_COLUMN" -> Program.Clash.COLUMN;
      case "USE_VARIABLE" -> Program.Clash.VARIABLE;
      default -> Program.Clash.ERROR;
    };
  }
}
