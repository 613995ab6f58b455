package dev.sherd.internal.ddl.code;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Code;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.ddl.change.StoredObjects.TriggerText;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Parser;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Reads a trigger's definition, as the backend prints it. */
final class TriggerParser {
  private final TriggerText text;
  private final Table table;
  private final Namespace namespace;
  private final Syntax syntax;
  private final TokenReader in;
  private final List<Trigger.Event> events = new ArrayList<>();
  private List<String> columns = new ArrayList<>();

  TriggerParser(TriggerText text, Table table, Namespace namespace) throws SQLException {
    this.text = text;
    this.table = table;
    this.namespace = namespace;
    this.syntax = namespace.syntax();
    this.in =
        new TokenReader(
            namespace.lex(Shape.escapeMarkers(namespace.lex(text.statements().get(0)))));
  }

  /** Refuses a trigger that Sherd cannot fire. */
  Trigger parse(Trigger.Role role) throws SQLException {
    try {
      return read(role);
    } catch (SQLException e) {
      if (!SqlState.SYNTAX.matches(e)) {
        throw e;
      }
      throw SqlState.REFUSED.error(
          "Sherd fires the triggers of the distributed table %s itself, and cannot fire %s. %s Write it another way, or make the table SINGLE."
              .formatted(table.name(), text.name(), e.getMessage()),
          e);
    }
  }

  private Trigger read(Trigger.Role role) throws SQLException {
    in.skipPast("TRIGGER");
    in.accept("IF", "NOT", "EXISTS");
    in.qualifiedName();
    boolean before = !in.accept("AFTER");
    in.accept("BEFORE");
    readEvents();
    in.expect("ON");
    in.qualifiedName();
    if (in.accept("FROM")) {
      in.qualifiedName();
    }
    ForeignKey.Timing timing = timing();
    in.accept("REFERENCING");
    String oldTable = in.accept("OLD", "TABLE", "AS") ? in.name() : "";
    String newTable = in.accept("NEW", "TABLE", "AS") ? in.name() : "";
    boolean eachRow = !in.accept("FOR", "EACH", "STATEMENT");
    in.accept("FOR", "EACH", "ROW");
    if (in.acceptAny("FOLLOWS", "PRECEDES")) {
      in.next();
    }
    String when = when();
    List<String> arguments = new ArrayList<>();
    Code code = in.accept("EXECUTE") ? function(arguments) : inline();
    Program program = code.parse(syntax);
    if (eachRow && !(oldTable + newTable).isEmpty()) {
      throw SqlState.SYNTAX.error("It has transition tables, and fires for each row.");
    }
    if (code.language() == Program.Language.PLPGSQL
        && table.columns().stream()
            .anyMatch(each -> each.computed() && columns.contains(each.name()))) {
      throw SqlState.SYNTAX.error(
          "It waits for a generated column, and not for those that it comes from.");
    }
    if (timing != ForeignKey.Timing.IMMEDIATE && code.mayWrite(syntax)) {
      throw SqlState.SYNTAX.error("It can be deferred, and it writes.");
    }
    boolean always =
        before
            && eachRow
            && when.isEmpty()
            && role == Trigger.Role.ORIGIN
            && code.owner() == null
            && code.settings().isEmpty();
    return new Trigger(
        text.name(),
        before,
        events,
        table.storedNames(columns, syntax),
        eachRow,
        when,
        code,
        arguments,
        oldTable,
        newTable,
        timing,
        role,
        always ? stamps(program.body()) : List.of());
  }

  private void readEvents() throws SQLException {
    do {
      if (!in.peek().word().matches("INSERT|UPDATE|DELETE|TRUNCATE")) {
        throw in.unexpected("an event");
      }
      events.add(Trigger.Event.valueOf(in.next().word()));
      if (in.accept("OF")) {
        do {
          columns.add(in.name());
        } while (in.accept(","));
      }
    } while (in.accept("OR"));
  }

  private ForeignKey.Timing timing() {
    in.accept("NOT", "DEFERRABLE");
    boolean deferrable = in.accept("DEFERRABLE");
    in.accept("INITIALLY", "IMMEDIATE");
    return in.accept("INITIALLY", "DEFERRED")
        ? ForeignKey.Timing.DEFERRED
        : deferrable ? ForeignKey.Timing.DEFERRABLE : ForeignKey.Timing.IMMEDIATE;
  }

  private String when() throws SQLException {
    if (!in.accept("WHEN")) {
      return "";
    }
    int start = in.position();
    while (in.peek(-1).is(".") || !(in.sees("BEGIN") || in.sees("EXECUTE"))) {
      in.skip();
    }
    return in.tokens().text(in.since(start));
  }

  private Code inline() {
    String body = in.tokens().text(new Span(in.position(), in.tokens().size()));
    return new Code(Program.Language.PSM, body, text.function().owner(), List.of());
  }

  /** PostgreSQL's trigger functions in C become PL/pgSQL that does the same. */
  private Code function(List<String> arguments) throws SQLException {
    in.skipPast("(");
    while (!in.accept(")")) {
      arguments.add(in.string());
      in.accept(",");
    }
    if (text.function().language() != Program.Language.OTHER) {
      return text.function();
    }
    List<String> fields = arguments.stream().map(name -> "NEW." + syntax.quoteName(name)).toList();
    String symbol = text.function().body();
    String statement;
    if (symbol.startsWith("tsvector_update_trigger") && fields.size() > 2) {
      columns = columns.isEmpty() ? arguments.subList(2, arguments.size()) : columns;
      statement =
          "%s := to_tsvector(CAST(%s AS regconfig), concat_ws(' ', %s))"
              .formatted(
                  fields.get(0),
                  symbol.endsWith("bycolumn")
                      ? fields.get(1)
                      : syntax.quoteString(arguments.get(1)),
                  String.join(", ", fields.subList(2, fields.size())));
    } else if (symbol.equals("moddatetime") && fields.size() == 1) {
      statement = fields.get(0) + " := now()";
    } else if (symbol.equals("suppress_redundant_updates_trigger")) {
      statement = "IF NEW *= OLD THEN RETURN NULL; END IF";
    } else {
      return text.function();
    }
    return new Code(
        Program.Language.PLPGSQL, "BEGIN " + statement + "; RETURN NEW; END", null, List.of());
  }

  /** Empty unless the body only gives columns the time, or constants, and returns the row. */
  private List<Trigger.Stamp> stamps(Program.Block body) throws SQLException {
    List<Program.Step> steps = body.steps();
    if (steps.isEmpty()
        || !body.variables().isEmpty()
        || !body.handlers().isEmpty()
        || !(steps.get(steps.size() - 1) instanceof Program.Return end
            && "new".equalsIgnoreCase(end.value()))) {
      return List.of();
    }
    List<Trigger.Stamp> stamps = new ArrayList<>();
    for (Program.Step step : steps.subList(0, steps.size() - 1)) {
      if (!(step instanceof Program.Assign assign)
          || assign.target().size() != 2
          || !assign.target().get(0).equals("new")
          || !needsNoRow(assign.value())) {
        return List.of();
      }
      Column column = table.find(assign.target().get(1), syntax);
      if (column == null || column.computed() || column.generated()) {
        return List.of();
      }
      stamps.add(
          new Trigger.Stamp(
              column.name(), namespace.dialect().assigned("(" + assign.value() + ")", column)));
    }
    return stamps;
  }

  private boolean needsNoRow(String value) {
    try {
      return !Parser.parseExpression(namespace.lex(value))
          .anyMatch(
              part ->
                  part instanceof Expr.Name
                      || part instanceof Expr.Star
                      || part instanceof Expr.Subquery
                      || (part instanceof Expr.Call call
                          && namespace.dialect().functionKind(call) != FunctionKind.CLOCK
                          && namespace.dialect().functionKind(call) != FunctionKind.PURE));
    } catch (SQLException beyondTheParser) {
      return false;
    }
  }
}
