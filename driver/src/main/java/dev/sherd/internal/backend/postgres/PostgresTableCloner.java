package dev.sherd.internal.backend.postgres;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.TableCloner;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.dialect.postgres.PostgresDialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** PostgreSQL's part in moving tables. */
final class PostgresTableCloner implements TableCloner {
  private static final String ATTACHMENTS =
      """
      SELECT what FROM pg_class c, LATERAL (
        SELECT 'its policy ' || polname || ' reads another table' FROM pg_policy p WHERE polrelid = c.oid AND EXISTS (
          SELECT FROM pg_depend WHERE objid = p.oid AND refclassid = CAST('pg_class' AS regclass) AND refobjid <> c.oid)
        UNION ALL SELECT 'it is unlogged' WHERE c.relpersistence = 'u'
        UNION ALL SELECT 'the partitioned table ' || t.relname || ' refers to it' FROM pg_constraint k JOIN pg_class t ON t.oid = k.conrelid
          WHERE k.confrelid = c.oid AND t.relkind = 'p' AND t.oid <> c.oid
        UNION ALL SELECT 'this user lacks REFERENCES on ' || CAST(confrelid AS regclass) FROM pg_constraint
          WHERE conrelid = c.oid AND contype = 'f' AND conparentid = 0 AND NOT has_any_column_privilege(confrelid, 'REFERENCES')
        UNION ALL SELECT 'it is not an ordinary table' WHERE c.relkind NOT IN ('r', 'p')
        UNION ALL SELECT 'it is a partition, or takes part in inheritance'
          WHERE EXISTS (SELECT 1 FROM pg_inherits WHERE c.oid = inhrelid OR (c.oid = inhparent AND c.relkind = 'r'))
        UNION ALL SELECT what || ' concerns only its partition ' || t.relname
          FROM pg_partition_tree(c.oid) p JOIN pg_class t ON t.oid = p.relid, LATERAL (
            SELECT 'the constraint ' || conname FROM pg_constraint WHERE t.oid IN (conrelid, confrelid) AND conparentid = 0 AND coninhcount = 0 AND contype <> 'n'
            UNION ALL SELECT 'the trigger ' || tgname FROM pg_trigger WHERE tgrelid = t.oid AND tgparentid = 0 AND NOT tgisinternal
            UNION ALL SELECT 'the index ' || CAST(indexrelid AS regclass) FROM pg_index
              WHERE indrelid = t.oid AND indisunique AND indexrelid NOT IN (SELECT inhrelid FROM pg_inherits)
            UNION ALL SELECT pg_describe_object(classid, objid, 0) FROM pg_depend WHERE refobjid = t.oid AND classid = CAST('pg_rewrite' AS regclass)
            UNION ALL SELECT 'a name of over 50 bytes' WHERE octet_length(t.relname) > 50
          ) AS own (what) WHERE p.level > 0
        UNION ALL SELECT 'its column ' || attname || ' has privileges of its own' FROM pg_attribute WHERE attrelid = c.oid AND attacl IS NOT NULL
        UNION ALL SELECT pg_describe_object(classid, objid, objsubid) || ' depends on it' FROM pg_depend
          WHERE refclassid = CAST('pg_class' AS regclass) AND refobjid = c.oid
            AND classid = ANY (CAST('{pg_rewrite,pg_proc,pg_policy,pg_publication_rel}' AS regclass[]))
            AND objid NOT IN (SELECT r.oid FROM pg_rewrite r JOIN pg_class v ON v.oid = ev_class WHERE rulename = '_RETURN' AND v.relkind = 'v' AND v.relpersistence <> 't'
              UNION ALL SELECT oid FROM pg_policy WHERE polrelid = c.oid)
        UNION ALL SELECT pg_describe_object(classid, objid, objsubid) || ' has its type' FROM pg_depend
          WHERE refclassid = CAST('pg_type' AS regclass) AND refobjid = c.reltype AND deptype = 'n'
        UNION ALL SELECT 'this user does not own ' || t.relname FROM pg_class t WHERE NOT pg_has_role(t.relowner, 'USAGE')
          AND (t.oid = c.oid OR t.oid IN (SELECT conrelid FROM pg_constraint WHERE confrelid = c.oid))
      ) AS found (what) WHERE c.oid = CAST(? AS oid)
      """;

  private static final String PARTITIONS =
      """
      SELECT n.nspname, c.relname FROM pg_partition_tree(CAST(? AS oid)) p JOIN pg_class c ON c.oid = p.relid
        JOIN pg_namespace n ON n.oid = c.relnamespace WHERE p.level > 0
      """;

  private static final String CHILDREN =
      """
      SELECT DISTINCT n.nspname, c.relname FROM pg_constraint k JOIN pg_class c ON c.oid = k.conrelid
      JOIN pg_namespace n ON n.oid = c.relnamespace WHERE k.confrelid = CAST(? AS oid)
      """;

  /**
   * The sequences that belong to columns. A serial's counts if it has the usual name and no other
   * use.
   */
  private static final String SEQUENCES =
      """
      SELECT a.attname, a.attidentity, CAST(CAST(s.oid AS regclass) AS text), q.seqstart, q.seqincrement, pg_sequence_last_value(s.oid),
        a.attidentity <> '' OR (s.relname = regexp_replace(c.relname, '__g\\d+$', '') || '_' || a.attname || '_seq'
          AND 1 = (SELECT count(*) FROM pg_depend WHERE refobjid = s.oid AND classid = CAST('pg_attrdef' AS regclass)))
      FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
      JOIN pg_depend d ON d.refobjid = c.oid AND d.refobjsubid = a.attnum AND d.classid = CAST('pg_class' AS regclass)
      JOIN pg_class s ON s.oid = d.objid JOIN pg_sequence q ON q.seqrelid = s.oid WHERE c.oid = CAST(? AS oid)
      """;

  private static final String COMMENTS =
      """
      SELECT format('COMMENT ON %s %s%s IS %L', CASE d.objsubid WHEN 0 THEN 'TABLE' ELSE 'COLUMN' END, CAST(? AS text), '.' || quote_ident(a.attname), d.description)
      FROM pg_description d LEFT JOIN pg_attribute a ON a.attrelid = d.objoid AND a.attnum = d.objsubid
      WHERE d.classoid = CAST('pg_class' AS regclass) AND d.objoid = CAST(? AS oid)
      """;

  private static final String SHARED_OBJECTS =
      """
      SELECT sql FROM (
        SELECT oid, format('CREATE SCHEMA %I', nspname) FROM pg_namespace WHERE nspname !~ '^pg_'
        UNION ALL SELECT oid, format('CREATE EXTENSION %I SCHEMA %s', extname, CAST(extnamespace AS regnamespace)) FROM pg_extension
        UNION ALL SELECT oid, format('CREATE COLLATION %s.%I (provider = %s, locale = %L, deterministic = %s%s)', CAST(collnamespace AS regnamespace), collname,
            CASE collprovider WHEN 'i' THEN 'icu' ELSE 'libc' END, coalesce(to_jsonb(c) ->> 'colliculocale', to_jsonb(c) ->> 'colllocale', to_jsonb(c) ->> 'collcollate'), CAST(collisdeterministic AS text),
            ', rules = ' || quote_literal(to_jsonb(c) ->> 'collicurules'))
          FROM pg_collation c
        UNION ALL SELECT t.oid, format('CREATE TYPE %s AS ENUM (%s)', format_type(t.oid, NULL),
            (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
          FROM pg_type t WHERE typtype = 'e'
        UNION ALL SELECT t.oid, format('CREATE TYPE %s AS (%s)', format_type(t.oid, NULL),
            (SELECT string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped))
          FROM pg_type t JOIN pg_class c ON c.oid = t.typrelid AND c.relkind = 'c'
        UNION ALL SELECT t.oid, concat_ws(' ', 'CREATE DOMAIN', format_type(t.oid, NULL), 'AS', format_type(typbasetype, typtypmod),
            'COLLATE ' || CAST(CAST(nullif(typcollation, 0) AS regcollation) AS text), 'DEFAULT ' || typdefault, CASE WHEN typnotnull THEN 'NOT NULL' END,
            (SELECT string_agg(format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)), ' ') FROM pg_constraint WHERE contypid = t.oid AND contype = 'c'))
          FROM pg_type t WHERE typtype = 'd'
        UNION ALL SELECT oid, replace(pg_get_functiondef(oid), 'CREATE OR REPLACE', 'CREATE') FROM pg_proc
          WHERE oid >= 16384 AND prokind = 'f' AND prorettype <> CAST('trigger' AS regtype)
        UNION ALL SELECT p.oid, format('CREATE AGGREGATE %s (%s) (%s)', CAST(p.oid AS regproc), pg_get_function_arguments(p.oid),
            concat_ws(', ', 'sfunc = ' || aggtransfn, 'stype = ' || format_type(aggtranstype, NULL), 'finalfunc = ' || nullif(CAST(aggfinalfn AS text), '-'), 'initcond = ' || quote_literal(agginitval)))
          FROM pg_proc p JOIN pg_aggregate ON aggfnoid = p.oid WHERE aggkind = 'n' AND NOT aggfinalextra
      ) AS made (id, sql)
      WHERE id >= 16384 AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE objid = id AND deptype = 'e') ORDER BY id
      """;

  @Override
  public TableFacts facts(Connection connection, ObjectName name) throws SQLException {
    long table = PostgresStorage.existing(connection, name);
    Map<String, TableFacts.NativeKeys> keys = new HashMap<>();
    List<String> acceptKeys = new ArrayList<>();
    List<String> detach = new ArrayList<>();
    Jdbc.list(
        connection,
        row -> {
          if (row.getBoolean(7)) {
            keys.put(
                row.getString(1),
                new TableFacts.NativeKeys(
                    row.getLong(4),
                    row.getLong(5),
                    row.getObject(6, Long.class),
                    row.getString(2).equals("a")));
          }
          return row.getString(2).isEmpty()
              ? detach.add("ALTER SEQUENCE " + row.getString(3) + " OWNED BY NONE")
              : acceptKeys.add(
                  "ALTER TABLE "
                      + TableFacts.NAME
                      + " ALTER "
                      + PostgresDialect.SYNTAX.quoteName(row.getString(1))
                      + " SET GENERATED BY DEFAULT");
        },
        SEQUENCES,
        table);
    return new TableFacts(
        Jdbc.list(connection, row -> row.getString(1), ATTACHMENTS, table),
        Jdbc.list(
            connection, row -> new ObjectName(row.getString(1), row.getString(2)), CHILDREN, table),
        keys,
        acceptKeys,
        detach,
        Jdbc.list(
            connection,
            row -> row.getString(1),
            PostgresStorage.PRIVILEGES,
            TableFacts.NAME,
            table),
        Jdbc.list(connection, row -> row.getString(1), COMMENTS, TableFacts.NAME, table),
        Jdbc.list(
            connection,
            row -> new ObjectName(row.getString(1), row.getString(2)),
            PARTITIONS,
            table),
        Jdbc.list(
            connection,
            row -> row.getString(1),
            PostgresStorage.ROW_SECURITY,
            TableFacts.NAME,
            table));
  }

  @Override
  public List<String> sharedObjects(Connection connection) throws SQLException {
    return Jdbc.list(connection, row -> row.getString(1), SHARED_OBJECTS);
  }

  /** A query then fails where a policy would have hidden rows from it. */
  @Override
  public List<Setting> copySettings() {
    return List.of(Setting.ofSql("copying", "SET row_security = off"));
  }

  /** Foreign keys are checked at the end of a statement, so the writes become one. */
  @Override
  public List<String> together(List<String> writes) {
    return List.of(
        IntStream.range(0, writes.size())
            .mapToObj(i -> "sherd_w" + i + " AS (" + writes.get(i) + ")")
            .collect(joining(", ", "WITH ", " SELECT 1")));
  }

  @Override
  public void analyze(Connection connection, String quotedName) throws SQLException {
    Jdbc.execute(connection, "ANALYZE " + quotedName);
  }

  @Override
  public Set<String> laggingCounters(Connection connection, ObjectName table) throws SQLException {
    return facts(connection, table).keys().keySet();
  }

  @Override
  public void advanceCounter(Connection connection, ObjectName table, String column, long key)
      throws SQLException {
    String sql =
        "SELECT setval(s, greatest(?, pg_sequence_last_value(s))) FROM CAST(pg_get_serial_sequence(?, ?) AS regclass) AS s";
    Jdbc.first(connection, row -> true, sql, key, table.quoted(PostgresDialect.SYNTAX), column);
  }
}
