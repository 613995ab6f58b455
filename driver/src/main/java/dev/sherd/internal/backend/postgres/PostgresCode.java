package dev.sherd.internal.backend.postgres;

import static dev.sherd.internal.dialect.postgres.PostgresDialect.SYNTAX;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Code;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Routine;
import dev.sherd.internal.catalog.RowSecurity;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.ddl.change.StoredObjects;
import dev.sherd.internal.syntax.Program;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** PostgreSQL's triggers, routines and views. */
record PostgresCode(Jdbc.Runner shard) implements StoredObjects {
  /** The columns that {@link #code} reads, of a routine {@code p}. */
  private static final String CODE =
      """
      (SELECT lanname FROM pg_catalog.pg_language WHERE oid = p.prolang),
      coalesce(nullif(p.prosrc, ''), pg_get_function_sqlbody(p.oid)),
      CASE WHEN p.prosecdef THEN pg_get_userbyid(p.proowner) END,
      coalesce(p.proconfig, '{}'),
      """;

  private static final String TRIGGERS =
      "SELECT "
          + CODE
          + """
        n.nspname, c.relname, t.tgname, pg_get_triggerdef(t.oid), t.tgenabled
      FROM pg_catalog.pg_trigger t JOIN pg_catalog.pg_proc p ON p.oid = t.tgfoid
        JOIN pg_catalog.pg_class c ON c.oid = t.tgrelid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
      WHERE NOT t.tgisinternal AND t.tgname <> 'sherd_guard' ORDER BY t.tgname
      """;

  private static final String ANY_ROUTINE =
      "SELECT FROM pg_catalog.pg_proc WHERE oid >= 16384 AND prolang > 13 AND proname <> 'sherd_guard'";

  private static final String ROUTINES =
      "SELECT "
          + CODE
          + """
        n.nspname, p.proname, CASE p.prokind WHEN 'p' THEN '' ELSE format_type(p.prorettype, NULL) END,
        p.proretset, p.proisstrict,
        ARRAY(SELECT ARRAY[coalesce(p.proargnames[i], ''), format_type(type, NULL),
            coalesce(CAST(p.proargmodes[i] AS text), 'i'), pg_get_function_arg_default(p.oid, CAST(i AS int))]
          FROM unnest(coalesce(p.proallargtypes, CAST(p.proargtypes AS oid[]))) WITH ORDINALITY AS a (type, i) ORDER BY i),
        p.provolatile <> 'v'
      FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
      WHERE p.oid >= 16384 AND p.prokind IN ('f', 'p') AND p.prolang > 13 AND p.proname <> 'sherd_guard' AND n.nspname !~ '^pg_'
        AND %s
      ORDER BY p.oid
      """
              .formatted(PostgresCatalog.OWN_ROUTINE);

  private static final String CALLERS =
      """
      SELECT pg_describe_object(d.classid, d.objid, d.objsubid), n.nspname, c.relname, p.proname
      FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_proc p ON p.oid = d.refobjid
        LEFT JOIN pg_catalog.pg_trigger t ON d.classid = CAST('pg_catalog.pg_trigger' AS regclass) AND t.oid = d.objid
        LEFT JOIN pg_catalog.pg_rewrite r ON d.classid = CAST('pg_catalog.pg_rewrite' AS regclass) AND r.oid = d.objid
        LEFT JOIN pg_catalog.pg_class c ON c.oid = coalesce(t.tgrelid, r.ev_class)
        LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
      WHERE d.refclassid = CAST('pg_catalog.pg_proc' AS regclass) AND d.refobjid >= 16384 AND d.deptype = 'n'
        AND (d.classid <> d.refclassid OR d.objid IN (SELECT aggfnoid FROM pg_catalog.pg_aggregate))
      """;

  /** For each of UPDATE and DELETE, any permissive policy must hold, and every restrictive one. */
  private static final String ROW_SECURITY =
      """
      WITH policy AS (
        SELECT polrelid, polcmd, polpermissive, pg_get_expr(polqual, polrelid) AS qual, pg_get_expr(polwithcheck, polrelid) AS checked,
          (SELECT string_agg(CASE r WHEN 0 THEN 'true' ELSE format('pg_has_role(%L, ''USAGE'')', pg_get_userbyid(r)) END, ' OR ' ORDER BY r)
            FROM unnest(polroles) r) AS applies
        FROM pg_catalog.pg_policy)
      SELECT n.nspname, c.relname,
        concat(c.relforcerowsecurity, (SELECT string_agg(text, ' ' ORDER BY text)
          FROM policy, concat_ws(' ', polcmd, polpermissive, applies, qual, checked) text WHERE polrelid = c.oid)),
        ARRAY(SELECT format('(NOT row_security_active(%L) OR ((%s) AND %s))', format('%I.%I', n.nspname, c.relname),
            coalesce(string_agg(format('((%s) AND %s)', applies, qual), ' OR ') FILTER (WHERE polpermissive), 'false'),
            coalesce(string_agg(format('(NOT (%s) OR %s)', applies, qual), ' AND ') FILTER (WHERE NOT polpermissive), 'true'))
          FROM (VALUES (1, 'w'), (2, 'd')) AS command (place, letter)
            LEFT JOIN policy ON polrelid = c.oid AND CAST(polcmd AS text) IN ('*', letter) AND qual IS NOT NULL
          WHERE EXISTS (SELECT FROM policy WHERE polrelid = c.oid AND polcmd <> '*') GROUP BY place ORDER BY place)
      FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE c.relrowsecurity AND c.relname !~ '__g[0-9]'
      """;

  private static final String ANCESTORS =
      """
      WITH RECURSIVE up (id) AS (
        SELECT inhparent FROM pg_catalog.pg_inherits WHERE inhrelid = to_regclass(?)
        UNION SELECT inhparent FROM pg_catalog.pg_inherits JOIN up ON inhrelid = id)
      SELECT n.nspname, c.relname FROM up JOIN pg_catalog.pg_class c ON c.oid = id JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
      """;

  private static final String VIEWS =
      """
      SELECT n.nspname, c.relname, rtrim(pg_get_viewdef(c.oid), ';'), coalesce(' WITH (' || array_to_string(c.reloptions, ', ') || ')', '')
      FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
      WHERE c.oid >= 16384 AND c.relkind = 'v' AND c.relpersistence <> 't' ORDER BY c.oid
      """;

  @Override
  public List<TriggerText> triggers() throws SQLException {
    return shard.list(PostgresCode::trigger, TRIGGERS);
  }

  private static TriggerText trigger(ResultSet row) throws SQLException {
    ObjectName table = new ObjectName(row.getString(5), row.getString(6));
    Trigger.Role role =
        switch (row.getString(9)) {
          case "D" -> null;
          case "R" -> Trigger.Role.REPLICA;
          case "A" -> Trigger.Role.ALWAYS;
          default -> Trigger.Role.ORIGIN;
        };
    String state =
        role == null ? "DISABLE" : role == Trigger.Role.ORIGIN ? "ENABLE" : "ENABLE " + role;
    String toggle =
        "ALTER TABLE "
            + table.quoted(SYNTAX)
            + " "
            + state
            + " TRIGGER "
            + SYNTAX.quoteName(row.getString(7));
    return new TriggerText(
        table, row.getString(7), List.of(row.getString(8), toggle), code(row), role);
  }

  private static Code code(ResultSet row) throws SQLException {
    Program.Language language =
        switch (row.getString(1)) {
          case "plpgsql" -> Program.Language.PLPGSQL;
          case "sql" -> Program.Language.SQL;
          default -> Program.Language.OTHER;
        };
    return new Code(
        language,
        Objects.requireNonNullElse(row.getString(2), ""),
        row.getString(3),
        List.of((String[]) row.getArray(4).getArray()));
  }

  @Override
  public List<Routine> routines() throws SQLException {
    // The server plans anew after each DDL, and the short query usually spares it the long one.
    return shard.list(row -> true, ANY_ROUTINE).isEmpty()
        ? List.of()
        : shard.list(PostgresCode::routine, ROUTINES);
  }

  private static Routine routine(ResultSet row) throws SQLException {
    List<Routine.Parameter> parameters = new ArrayList<>();
    for (Object each : (Object[]) row.getArray(10).getArray()) {
      String[] parts = (String[]) each;
      Routine.Mode mode =
          switch (parts[2]) {
            case "o", "t" -> Routine.Mode.OUT;
            case "b" -> Routine.Mode.INOUT;
            default -> Routine.Mode.IN;
          };
      parameters.add(
          new Routine.Parameter(
              parts[0],
              (parts[2].equals("v") ? "VARIADIC " : "") + unbounded(parts[1]),
              mode,
              parts[3]));
    }
    return new Routine(
        new ObjectName(row.getString(5), row.getString(6)),
        parameters,
        unbounded(row.getString(7)),
        row.getBoolean(8),
        row.getBoolean(9),
        row.getBoolean(11),
        code(row));
  }

  /** In a cast, these names alone would mean a length of 1. */
  private static String unbounded(String type) {
    return type.replaceFirst("^character(\\[])?$", "bpchar$1")
        .replaceFirst("^bit(\\[])?$", "\"bit\"$1");
  }

  @Override
  public List<Caller> callers() throws SQLException {
    return shard.list(
        row ->
            new Caller(
                row.getString(1),
                row.getString(2) == null
                    ? null
                    : new ObjectName(row.getString(2), row.getString(3)),
                row.getString(4)),
        CALLERS);
  }

  @Override
  public Map<ObjectName, RowSecurity> rowSecurity() throws SQLException {
    Values.Reader<Map.Entry<ObjectName, RowSecurity>> reader =
        row -> {
          String[] conditions = (String[]) row.getArray(4).getArray();
          return Map.entry(
              new ObjectName(row.getString(1), row.getString(2)),
              conditions.length == 0
                  ? new RowSecurity(row.getString(3), "", "")
                  : new RowSecurity(row.getString(3), conditions[0], conditions[1]));
        };
    return shard.list(reader, ROW_SECURITY).stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  @Override
  public List<ObjectName> ancestors(ObjectName table) throws SQLException {
    return shard.list(
        row -> new ObjectName(row.getString(1), row.getString(2)), ANCESTORS, table.quoted(SYNTAX));
  }

  @Override
  public String materializedQuery(ObjectName view) throws SQLException {
    return String.join(
        "",
        shard.<String>list(
            row -> row.getString(1),
            "SELECT pg_get_viewdef(oid) FROM pg_catalog.pg_class WHERE oid = to_regclass(?) AND relkind = 'm'",
            view.quoted(SYNTAX)));
  }

  @Override
  public List<ViewText> views() throws SQLException {
    return shard.list(PostgresCode::view, VIEWS);
  }

  private static ViewText view(ResultSet row) throws SQLException {
    ObjectName name = new ObjectName(row.getString(1), row.getString(2));
    return new ViewText(
        new Entry.View(name, List.of(), row.getString(3)),
        List.of(),
        List.of(
            "CREATE OR REPLACE VIEW "
                + name.quoted(SYNTAX)
                + row.getString(4)
                + " AS "
                + row.getString(3)));
  }
}
