package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Code;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Routine;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.ddl.change.StoredObjects;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Program;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * The triggers, routines and views of MariaDB and MySQL. Bodies come from SHOW CREATE, since {@code
 * information_schema} takes the escapes out of their strings.
 */
record MySqlCode(Jdbc.Runner shard, Syntax syntax) implements StoredObjects {
  private static final Set<String> CHARACTERISTICS =
      Words.of(
          "COMMENT LANGUAGE SQL NOT DETERMINISTIC CONTAINS NO READS MODIFIES DATA SECURITY DEFINER INVOKER");

  private static final String PARAMETERS =
      """
      SELECT parameter_name, concat_ws(' COLLATE ', dtd_identifier, collation_name), parameter_mode FROM information_schema.parameters
      WHERE specific_schema = DATABASE() AND specific_name = ? AND routine_type = ? AND ordinal_position > 0 ORDER BY ordinal_position
      """;

  private static final String CALLERS =
      """
      SELECT CONCAT('the trigger ', trigger_name), event_object_table, action_statement FROM information_schema.triggers WHERE trigger_schema = DATABASE()
      UNION ALL SELECT CONCAT('the view ', table_name), table_name, view_definition FROM information_schema.views WHERE table_schema = DATABASE()
      UNION ALL SELECT CONCAT('the event ', event_name), NULL, event_definition FROM information_schema.events WHERE event_schema = DATABASE()
      """;

  @Override
  public List<TriggerText> triggers() throws SQLException {
    return shard.list(
        row ->
            new TriggerText(
                new ObjectName("", row.getString(1)),
                row.getString(2),
                List.of(definition("TRIGGER", row.getString(2), 3)),
                new Code(Program.Language.PSM, "", row.getString(3), List.of()),
                Trigger.Role.ALWAYS),
        "SELECT event_object_table, trigger_name, definer FROM information_schema.triggers WHERE trigger_schema = DATABASE() ORDER BY action_order, trigger_name");
  }

  private String definition(String kind, String name, int column) throws SQLException {
    return shard.call(
        connection ->
            MySqlStorage.show(
                    connection,
                    row -> row.getString(column),
                    "SHOW CREATE " + kind + " " + syntax.quoteName(name))
                .get(0));
  }

  @Override
  public List<Routine> routines() throws SQLException {
    return shard.list(
        row ->
            new Routine(
                new ObjectName("", row.getString(1)),
                List.of(),
                row.getString(2),
                false,
                false,
                false,
                new Code(Program.Language.PSM, row.getString(3), row.getString(4), List.of())),
        "SELECT routine_name, concat_ws(' COLLATE ', dtd_identifier, collation_name), coalesce(routine_definition, ''), CASE security_type WHEN 'DEFINER' THEN definer END"
            + " FROM information_schema.routines WHERE routine_schema = DATABASE() ORDER BY routine_name, routine_type");
  }

  @Override
  public Routine exact(Routine routine) throws SQLException {
    String kind = routine.isProcedure() ? "PROCEDURE" : "FUNCTION";
    String name = routine.name().name();
    List<Routine.Parameter> parameters =
        shard.list(
            row ->
                new Routine.Parameter(
                    row.getString(1),
                    row.getString(2),
                    Routine.Mode.valueOf(Objects.requireNonNullElse(row.getString(3), "IN")),
                    null),
            PARAMETERS,
            name,
            kind);
    Code code =
        routine.code().body().isEmpty()
            ? routine.code()
            : new Code(
                Program.Language.PSM,
                body(definition(kind, name, 3)),
                routine.code().owner(),
                List.of());
    return new Routine(routine.name(), parameters, routine.returns(), false, false, false, code);
  }

  private String body(String definition) throws SQLException {
    TokenReader in = new TokenReader(Tokens.of(definition, syntax));
    in.skipTo("(");
    in.skip();
    // The servers print the result's type on the first line.
    boolean inType = in.accept("RETURNS");
    while (inType && !in.tokens().gapBefore(in.position()).contains("\n")) {
      in.skip();
    }
    while (in.seesAny(CHARACTERISTICS) || in.peek(-1).is("COMMENT")) {
      in.next();
    }
    return in.tokens().text(new Span(in.position(), in.tokens().size()));
  }

  @Override
  public List<Caller> callers() throws SQLException {
    return shard.list(
        row ->
            new Caller(
                row.getString(1),
                row.getString(2) == null ? null : new ObjectName("", row.getString(2)),
                String.valueOf(row.getString(3))),
        CALLERS);
  }

  /** A view finds its tables by their names, so it needs no statements. */
  @Override
  public List<ViewText> views() throws SQLException {
    return shard.list(
        row -> view(row.getString(1)),
        "SELECT table_name FROM information_schema.views WHERE table_schema = DATABASE() AND view_definition <> ''");
  }

  private ViewText view(String name) throws SQLException {
    TokenReader in = new TokenReader(Tokens.of(definition("VIEW", name, 2), syntax));
    in.skipPast("VIEW");
    in.qualifiedName();
    List<String> columns = in.sees("(") ? in.nameList() : List.of();
    in.expect("AS");
    String query =
        in.tokens()
            .text(new Span(in.position(), in.tokens().size()))
            .replaceFirst(" WITH \\w+ CHECK OPTION$", "");
    return new ViewText(
        new Entry.View(new ObjectName("", name), columns, query), List.of(), List.of());
  }
}
