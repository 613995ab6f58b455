package dev.sherd.internal.syntax;

import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Program.Assign;
import dev.sherd.internal.syntax.Program.Block;
import dev.sherd.internal.syntax.Program.Check;
import dev.sherd.internal.syntax.Program.Declaration;
import dev.sherd.internal.syntax.Program.Fetch;
import dev.sherd.internal.syntax.Program.Handler;
import dev.sherd.internal.syntax.Program.If;
import dev.sherd.internal.syntax.Program.Jump;
import dev.sherd.internal.syntax.Program.Loop;
import dev.sherd.internal.syntax.Program.Open;
import dev.sherd.internal.syntax.Program.Perform;
import dev.sherd.internal.syntax.Program.Raise;
import dev.sherd.internal.syntax.Program.Return;
import dev.sherd.internal.syntax.Program.Run;
import dev.sherd.internal.syntax.Program.Step;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Parses the compound statements of MariaDB and MySQL, and the body of a SQLite trigger. */
final class PsmParser extends ProgramParser {
  private static final Set<String> UNSUPPORTED = Words.of("FOR PREPARE EXECUTE DEALLOCATE GOTO");
  private static final Set<String> SETTINGS =
      Words.of("SESSION GLOBAL LOCAL TRANSACTION NAMES STATEMENT");

  private final Map<String, String> cursors = new HashMap<>();
  private final Map<String, String> conditions = new HashMap<>();
  private int handlerDepth;

  PsmParser(TokenReader in) {
    super(in);
  }

  @Override
  String condition(String expression) {
    return "SELECT CASE WHEN (" + expression + ") THEN 1 ELSE 0 END";
  }

  @Override
  Step noCase() {
    return new Raise(
        List.of(
            "SIGNAL SQLSTATE '20000' SET MYSQL_ERRNO = 1339, MESSAGE_TEXT = 'Case not found for CASE statement'"),
        List.of());
  }

  @Override
  boolean isInto(int position) {
    int verb = position;
    while (verb >= 0
        && !tokens
            .get(verb)
            .word()
            .matches(tokens.get(verb + 1).is("(") ? "SELECT|;" : "SELECT|INSERT|REPLACE|;")) {
      verb--;
    }
    return tokens.get(verb).is("SELECT");
  }

  @Override
  Step step() throws SQLException {
    String label = "";
    if (in.peek(1).is(":")) {
      label = Syntax.lowerAscii(in.name());
      in.next();
    }
    if (in.seesAny(UNSUPPORTED)) {
      throw unsupported();
    }
    int start = in.position();
    return switch (in.next().word()) {
      case "BEGIN" -> block(label);
      case "IF" -> branch();
      case "CASE" -> choice("int");
      case "LOOP" -> new Loop(label, loopBody("LOOP"));
      case "WHILE" -> whileLoop(label);
      case "REPEAT" -> repeat(label);
      case "LEAVE", "ITERATE" ->
          new Jump(Syntax.lowerAscii(in.name()), tokens.get(start).is("ITERATE"));
      case "RETURN" -> new Return(expression());
      case "SIGNAL" -> signal();
      case "RESIGNAL" -> new Raise(List.of(), List.of());
      case "GET" -> diagnostics();
      case "OPEN" -> open();
      case "FETCH" -> fetch();
      case "CLOSE" -> close();
      case "DO" -> new Perform("SELECT " + expression());
      default -> {
        if (tokens.get(start).is("SET")
            && !in.seesAny(SETTINGS)
            && !in.peek().text().startsWith("@@")) {
          yield assignments();
        }
        in.moveTo(start);
        yield withRaises(sql());
      }
    };
  }

  /** Only a trigger can call RAISE, so it becomes a value that Sherd looks for in the result. */
  private Step withRaises(Step step) throws SQLException {
    TokenReader sql = new TokenReader(Tokens.of(((Run) step).statement().sql(), tokens.syntax()));
    Edits edits = new Edits(sql.tokens());
    boolean inResult = sql.accept("SELECT");
    while (!sql.atEnd()) {
      int start = sql.position();
      if (sql.sees("RAISE", "(")) {
        if (!inResult || !sql.peek(-1).word().matches("SELECT|THEN|ELSE|[,(]")) {
          throw SqlState.SYNTAX.error("Its RAISE must be a result of a SELECT.");
        }
        String kind = sql.peek(2).word();
        sql.next();
        sql.skip();
        String message =
            sql.tokens().text(new Span(start + 4, Math.max(start + 4, sql.position() - 1)));
        message =
            sql.tokens().get(start + 4).isName() && sql.position() == start + 6
                ? tokens.syntax().quoteString(sql.tokens().name(start + 4))
                : message;
        edits.replace(
            sql.since(start),
            "("
                + tokens.syntax().quoteString(Check.MARK + kind + " ")
                + " || ("
                + (message.isEmpty() ? "''" : message)
                + "))");
      } else if (sql.sees("(", "SELECT") && !raisesInGroup(sql)) {
        sql.skip();
      } else {
        inResult &= !sql.next().word().matches("SELECT|FROM|WHERE") || sql.peek(-2).is("DISTINCT");
      }
    }
    return edits.isEmpty() ? step : new Check(edits.render());
  }

  private static boolean raisesInGroup(TokenReader sql) throws SQLException {
    int start = sql.position();
    sql.skip();
    boolean raises = sql.tokens().words(sql.since(start)).contains(" RAISE (");
    sql.moveTo(start);
    return raises;
  }

  private Step block(String label) throws SQLException {
    List<Declaration> variables = new ArrayList<>();
    List<Handler> handlers = new ArrayList<>();
    while (in.accept("DECLARE")) {
      if (in.peek(1).is("HANDLER")) {
        handlers.add(handler());
      } else if (in.peek(1).is("CURSOR") || in.peek(1).is("CONDITION")) {
        String name = Syntax.lowerAscii(in.name());
        boolean cursor = in.next().is("CURSOR");
        in.expect("FOR");
        (cursor ? cursors : conditions).put(name, cursor ? noted(upTo()) : handled().get(0));
      } else {
        List<List<String>> names = targets();
        String type = upTo("DEFAULT");
        String initial = in.accept("DEFAULT") ? expression() : null;
        for (List<String> name : names) {
          variables.add(new Declaration(name.get(0), type, initial));
          initial = initial == null ? null : tokens.syntax().quoteName(name.get(0));
        }
      }
      in.expect(";");
    }
    List<Step> steps = steps();
    in.expect("END");
    skipEndLabel();
    return new Block(label, variables, steps, handlers);
  }

  private Handler handler() throws SQLException {
    Handler.Action action =
        in.next().is("CONTINUE") ? Handler.Action.CONTINUE : Handler.Action.EXIT;
    in.expect("HANDLER", "FOR");
    List<String> handled = new ArrayList<>();
    do {
      handled.addAll(handled());
    } while (in.accept(","));
    handlerDepth++;
    Step step = step();
    handlerDepth--;
    return new Handler(handled, action, List.of(step));
  }

  /** Only a handler's own error is known. */
  private Step diagnostics() throws SQLException {
    in.acceptAny("CURRENT", "STACKED");
    if (handlerDepth == 0
        || !in.accept("DIAGNOSTICS", "CONDITION")
        || !in.next().text().equals("1")) {
      throw unsupported();
    }
    return diagnostics(
        Map.of(
            "RETURNED_SQLSTATE", "sherd_state",
            "MYSQL_ERRNO", "sherd_code + 0",
            "MESSAGE_TEXT", "sherd_message"));
  }

  @Override
  Program.Clash clash() {
    return Program.Clash.VARIABLE;
  }

  private List<String> handled() throws SQLException {
    if (in.accept("SQLSTATE")) {
      in.accept("VALUE");
      return List.of(in.string());
    }
    if (in.accept("NOT", "FOUND")) {
      return List.of("02");
    }
    if (in.accept("SQLEXCEPTION")) {
      return List.of("");
    }
    String named =
        in.peek().isLiteral()
            ? "#" + in.peek().text()
            : conditions.get(Syntax.lowerAscii(tokens.name(in.position())));
    if (named == null) {
      throw unsupported();
    }
    in.next();
    return List.of(named);
  }

  private List<Step> loopBody(String word) throws SQLException {
    List<Step> steps = steps();
    in.expect("END", word);
    skipEndLabel();
    return steps;
  }

  private Step whileLoop(String label) throws SQLException {
    String condition = expression("DO");
    in.expect("DO");
    return whileLoop(label, condition, loopBody("WHILE"));
  }

  private Step repeat(String label) throws SQLException {
    List<Step> steps = new ArrayList<>(steps());
    in.expect("UNTIL");
    steps.add(new If(condition(expression("END")), List.of(new Jump("", false)), List.of()));
    in.expect("END", "REPEAT");
    skipEndLabel();
    return new Loop(label, steps);
  }

  private Step assignments() throws SQLException {
    List<Step> steps = new ArrayList<>();
    do {
      List<String> target = target();
      in.acceptAny("=", ":=");
      steps.add(new Assign(target, expression(",")));
    } while (in.accept(","));
    return Block.of(steps);
  }

  private Step signal() throws SQLException {
    String text = "SIGNAL SQLSTATE " + tokens.syntax().quoteString(handled().get(0));
    List<String> texts = new ArrayList<>();
    List<String> values = new ArrayList<>();
    for (String before = " SET "; in.acceptAny("SET", ","); before = ", ") {
      texts.add(text + before + in.next().word() + " =");
      in.expect("=");
      values.add(expression(","));
      text = "";
    }
    texts.add(text);
    return new Raise(texts, values);
  }

  private Step open() throws SQLException {
    String cursor = Syntax.lowerAscii(in.name());
    return new Open(cursor, cursors.getOrDefault(cursor, ""));
  }

  private Step fetch() throws SQLException {
    in.accept("NEXT");
    in.accept("FROM");
    String cursor = Syntax.lowerAscii(in.name());
    in.expect("INTO");
    return new Fetch(cursor, targets());
  }

  private Step close() throws SQLException {
    in.name();
    return Block.of(List.of());
  }
}
