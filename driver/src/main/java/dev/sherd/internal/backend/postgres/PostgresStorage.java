package dev.sherd.internal.backend.postgres;

import static dev.sherd.internal.dialect.postgres.PostgresDialect.SYNTAX;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Parameters;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.backend.postgres.PostgresCatalog.IndexText;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's tables. */
final class PostgresStorage implements Storage {
  /** Advisory keys, which spell "sherd" and a number. Every version must use the same. */
  private static final long SCHEMA_LOCK = 0x7368_6572_6400_0001L;

  private static final long CREATION_LOCK = SCHEMA_LOCK + 1;
  static final long BACKUP_LOCK = SCHEMA_LOCK + 2;

  /** No operator class, no comparison for an element, and a value too long for an index. */
  private static final Set<String> CANNOT_INDEX = Set.of("42704", "42883", "54000");

  /**
   * The schema of Sherd's own tables; for a new cluster, public if the user may create tables
   * there.
   */
  private static final String INTERNAL_SCHEMA =
      """
      SELECT coalesce(
        (SELECT n.nspname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
         WHERE c.relname = 'sherd_shard' AND c.relkind = 'r' AND c.relpersistence <> 't'
         ORDER BY c.oid LIMIT 1),
        (SELECT nspname FROM pg_namespace WHERE nspname = 'public' AND has_schema_privilege(oid, 'CREATE')),
        current_schema(), 'public')
      """;

  private static final String USER_TABLES =
      """
      SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
        AND NOT EXISTS (SELECT 1 FROM pg_depend d
                        WHERE d.classid = CAST('pg_class' AS regclass) AND d.objid = c.oid AND d.deptype = 'e')
      ORDER BY c.oid
      """;

  /** The arguments' types are not known, so all functions of the name must agree. */
  private static final String FUNCTION_KINDS =
      """
      SELECT DISTINCT CASE WHEN p.prokind = 'a' THEN 'AGGREGATE' WHEN p.proretset THEN 'SET_RETURNING'
                           WHEN p.provolatile = 'i' THEN 'PURE' ELSE 'VOLATILE' END
      FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
      WHERE lower(p.proname) = ? AND p.prokind <> 'p'
        AND (lower(n.nspname) = ? OR (? AND n.nspname = ANY (current_schemas(true))))
      """;

  private static final String OPTIONS =
      """
      SELECT CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' ELSE '' END,
             coalesce(' WITH (' || array_to_string(reloptions, ', ') || ')', '')
             || coalesce((SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = reltablespace), '')
      FROM pg_class WHERE oid = CAST(? AS oid)
      """;

  /**
   * Statements that give a new table the grants of another, and its owner where that is allowed.
   */
  static final String PRIVILEGES =
      """
      SELECT sql FROM (SELECT CAST(? AS text)) AS new (name), pg_class c, LATERAL (
        SELECT DISTINCT 0, format('REVOKE ALL ON %s FROM %s', new.name, CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(g.grantee)) END)
        FROM pg_default_acl d, aclexplode(d.defaclacl) g WHERE d.defaclobjtype = 'r' AND pg_get_userbyid(g.grantee) <> current_user
        UNION ALL
        SELECT 1, format('GRANT %s ON %s TO %s%s', g.privilege_type, new.name,
                         CASE g.grantee WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(g.grantee)) END,
                         CASE WHEN g.is_grantable THEN ' WITH GRANT OPTION' END)
        FROM aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) g
        WHERE g.grantee <> c.relowner OR pg_get_userbyid(c.relowner) <> current_user
        UNION ALL
        SELECT 2, format('ALTER TABLE %s OWNER TO %I', new.name, pg_get_userbyid(c.relowner))
        WHERE pg_get_userbyid(c.relowner) <> current_user AND pg_has_role(c.relowner, 'MEMBER')
          AND (has_schema_privilege(c.relowner, c.relnamespace, 'CREATE') OR current_setting('is_superuser') = 'on')
      ) AS steps (step, sql)
      WHERE c.oid = CAST(? AS oid) ORDER BY step
      """;

  /** Statements that give a new table the row-level security of another. */
  static final String ROW_SECURITY =
      """
      SELECT sql FROM (SELECT CAST(? AS text)) AS new (name), pg_class c, LATERAL (
        SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', new.name) WHERE c.relrowsecurity
        UNION ALL SELECT format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', new.name) WHERE c.relforcerowsecurity
        UNION ALL SELECT format('CREATE POLICY %I ON %s AS %s FOR %s TO %s', polname, new.name,
            CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
            CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
            (SELECT string_agg(CASE r WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(r)) END, ', ') FROM unnest(polroles) r))
          || replace(concat(' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'),
            quote_ident(c.relname) || '.', new.name || '.')
          FROM pg_policy WHERE polrelid = c.oid
      ) AS steps (sql) WHERE c.oid = CAST(? AS oid)
      """;

  private static final String SIZES =
      """
      SELECT pg_table_size(t), pg_indexes_size(t),
             coalesce((SELECT pg_table_size(indexrelid) FROM pg_index WHERE indrelid = t AND indisprimary), 0)
      FROM to_regclass(?) t
      """;

  private static final String STORED_CODE =
      """
      SELECT 'The routine ' || proname, prosrc FROM pg_catalog.pg_proc p WHERE oid >= 16384 AND prolang > 13
        AND %s
      UNION ALL SELECT 'The view ' || (SELECT relname FROM pg_catalog.pg_class WHERE oid = ev_class), pg_catalog.pg_get_viewdef(ev_class)
        FROM pg_catalog.pg_rewrite WHERE ev_class >= 16384 AND rulename = '_RETURN'
      UNION ALL SELECT 'The triggers of ' || (SELECT relname FROM pg_catalog.pg_class WHERE oid = tgrelid),
        (SELECT proname FROM pg_catalog.pg_proc WHERE oid = tgfoid)
      FROM pg_catalog.pg_trigger WHERE NOT tgisinternal AND tgname <> 'sherd_guard'
      """
          .formatted(PostgresCatalog.OWN_ROUTINE);

  private static final String DEFERRABLE_KEYS =
      """
      SELECT (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = connamespace),
        (SELECT relname FROM pg_catalog.pg_class WHERE oid = conrelid)
      FROM pg_catalog.pg_constraint WHERE contype = 'p' AND condeferrable
      """;

  private static final String DOMAIN_COLUMNS =
      """
      SELECT format('ALTER %I TYPE %s', a.attname, format_type(t.typbasetype, t.typtypmod))
        || coalesce((SELECT format(' COLLATE %s.%I', CAST(collnamespace AS regnamespace), collname)
                     FROM pg_collation WHERE oid = a.attcollation), '')
      FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
      WHERE a.attrelid = to_regclass(?) AND t.typtype = 'd'
      """;

  private static final String RELATIVES =
"""
WITH RECURSIVE own (id) AS (SELECT to_regclass(?)::oid),
  up (id) AS (TABLE own UNION SELECT inhparent FROM pg_inherits JOIN up ON inhrelid = id),
  down (id) AS (TABLE own UNION SELECT inhrelid FROM pg_inherits JOIN down ON inhparent = id)
SELECT relname FROM pg_class WHERE oid IN (TABLE up UNION TABLE down EXCEPT TABLE own)
""";

  private final String internalSchema;
  private final Values values;

  private PostgresStorage(String internalSchema, Values values) {
    this.internalSchema = internalSchema;
    this.values = values;
  }

  /** Finds the schema of Sherd's own tables, which has one name on all shards. */
  static PostgresStorage locate(Connection connection, Values values) throws SQLException {
    return new PostgresStorage(
        requireNonNull(Jdbc.first(connection, row -> row.getString(1), INTERNAL_SCHEMA)), values);
  }

  @Override
  public String internalTable(String table) {
    return SYNTAX.quoteName(internalSchema) + "." + table;
  }

  /**
   * IF NOT EXISTS fails in a race. Statements sent together share a transaction, and so the lock.
   */
  @Override
  public void createInternalTable(Connection connection, String table, String columns)
      throws SQLException {
    if (PostgresCatalog.find(connection, new ObjectName(internalSchema, table)) == null) {
      String typed =
          columns.replace("KEYTEXT", "varchar(255) COLLATE \"C\"").replace("LONGTEXT", "text");
      Jdbc.execute(
          connection,
          lock(CREATION_LOCK)
              + "; CREATE TABLE IF NOT EXISTS "
              + internalTable(table)
              + " ("
              + typed
              + ")");
    }
  }

  /** Keeps two JVMs from making the same object at once, until the transaction ends. */
  static String creationLock() {
    return lock(CREATION_LOCK);
  }

  private static String lock(long key) {
    return "SELECT pg_catalog.pg_advisory_xact_lock(" + key + ")";
  }

  @Override
  public List<ObjectName> tables(Connection connection) throws SQLException {
    return Jdbc.list(
        connection, row -> new ObjectName(row.getString(1), row.getString(2)), USER_TABLES);
  }

  /** A temporary table is found under any schema that has no table of its name. */
  @Override
  public @Nullable Table describe(Connection connection, ObjectName name) throws SQLException {
    Long permanent = PostgresCatalog.find(connection, name);
    Long table = permanent == null ? temporary(connection, name) : permanent;
    if (table == null) {
      return null;
    }
    List<Index> indexes =
        PostgresCatalog.indexes(connection, table).stream().map(IndexText::index).toList();
    return Table.unlisted(name, PostgresCatalog.columns(connection, table), indexes);
  }

  @Override
  public List<ObjectName> ownedSequences(Connection connection, ObjectName table)
      throws SQLException {
    return Jdbc.list(
        connection,
        row -> new ObjectName(table.schema(), row.getString(1)),
        "SELECT c.relname FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_class c ON c.oid = d.objid"
            + " WHERE d.classid = 'pg_catalog.pg_class'::regclass AND d.refobjid = to_regclass(?) AND c.relkind = 'S'",
        table.quoted(SYNTAX));
  }

  @Override
  public List<String> relatives(Connection connection, ObjectName table) throws SQLException {
    return Jdbc.list(connection, row -> row.getString(1), RELATIVES, table.quoted(SYNTAX));
  }

  /** A transaction that has made a temporary table could not be prepared. */
  @Override
  public List<Column> indexParts(Connection connection, ObjectName index, String query)
      throws SQLException {
    return PostgresCatalog.columns(
        connection,
        requireNonNull(
            Jdbc.first(
                connection,
                row -> row.getLong(1),
                "SELECT CAST(CAST(? AS regclass) AS oid)",
                index.quoted(SYNTAX))));
  }

  @Override
  public ObjectName temporary(String name) {
    return new ObjectName("pg_temp", name);
  }

  /** SQL-standard bodies are left out: they are tied to their tables. */
  @Override
  public Map<String, String> storedCode(Connection connection) throws SQLException {
    Map<String, String> code = new HashMap<>();
    Jdbc.forEach(
        connection,
        STORED_CODE,
        row -> code.merge(row.getString(1), row.getString(2), (a, b) -> a + "\n" + b));
    return code;
  }

  @Override
  public List<ObjectName> tablesWithDeferrableKey(Connection connection) throws SQLException {
    return Jdbc.list(
        connection, row -> new ObjectName(row.getString(1), row.getString(2)), DEFERRABLE_KEYS);
  }

  @Override
  public boolean isTemporary(Connection connection, ObjectName name) throws SQLException {
    return temporary(connection, name) != null;
  }

  private static @Nullable Long temporary(Connection connection, ObjectName name)
      throws SQLException {
    return PostgresCatalog.find(connection, new ObjectName("pg_temp", name.name()));
  }

  @Override
  public FunctionKind functionKind(Connection connection, String name) throws SQLException {
    int dot = name.lastIndexOf('.');
    List<FunctionKind> kinds =
        Jdbc.list(
            connection,
            row -> FunctionKind.valueOf(row.getString(1)),
            FUNCTION_KINDS,
            name.substring(dot + 1),
            name.substring(0, Math.max(dot, 0)),
            dot < 0);
    if (kinds.size() == 2 && kinds.containsAll(Set.of(FunctionKind.PURE, FunctionKind.VOLATILE))) {
      return FunctionKind.VOLATILE;
    }
    return kinds.size() == 1 ? kinds.get(0) : FunctionKind.UNKNOWN;
  }

  /**
   * LIKE would invent the indexes' names, so they are made one by one. It copies no foreign keys.
   */
  @Override
  public void createPartition(Connection connection, Table table, PartitionId partition)
      throws SQLException {
    long base = existing(connection, table.base());
    String name = table.physical(partition).quoted(SYNTAX);
    String like =
        " (LIKE "
            + table.base().quoted(SYNTAX)
            + " INCLUDING ALL EXCLUDING INDEXES EXCLUDING STATISTICS)";
    List<String> statements =
        new ArrayList<>(
            Jdbc.list(
                connection,
                row -> "CREATE " + row.getString(1) + "TABLE " + name + like + row.getString(2),
                OPTIONS,
                base));
    for (IndexText text : PostgresCatalog.indexes(connection, base)) {
      String physical = text.index().name();
      String logical =
          table.indexes().stream()
              .map(Index::name)
              .filter(index -> table.physicalIndex(index, null).equals(physical))
              .findFirst()
              .orElse(physical);
      statements.add(text.create(table.physicalIndex(logical, partition), name));
    }
    statements.addAll(Jdbc.list(connection, row -> row.getString(1), ROW_SECURITY, name, base));
    statements.addAll(Jdbc.list(connection, row -> row.getString(1), PRIVILEGES, name, base));
    Jdbc.execute(connection, String.join(";\n", statements));
  }

  static long existing(Connection connection, ObjectName name) throws SQLException {
    Long table = PostgresCatalog.find(connection, name);
    if (table == null) {
      throw SqlState.exception("The table " + name + " does not exist.", "42P01", 0, null);
    }
    return table;
  }

  /** A trigger fires for COPY too, and unlike a check it is no part of the table's metadata. */
  @Override
  public List<String> guard(ObjectName standIn) {
    String function = internalTable("sherd_guard") + "()";
    String body =
        "BEGIN RAISE EXCEPTION 'The table % is an empty stand-in. Its rows are reached through a"
            + " jdbc:sherd: URL.', TG_TABLE_NAME USING ERRCODE = '0A000'; END";
    // Only its owner could replace the function.
    String once =
        "BEGIN IF to_regprocedure("
            + SYNTAX.quoteString(function)
            + ") IS NULL THEN CREATE FUNCTION "
            + function
            + " RETURNS trigger LANGUAGE plpgsql AS "
            + SYNTAX.quoteString(body)
            + "; END IF; END";
    return List.of(
        "DO " + SYNTAX.quoteString(once),
        "CREATE TRIGGER sherd_guard BEFORE INSERT ON "
            + standIn.quoted(SYNTAX)
            + " FOR EACH ROW EXECUTE FUNCTION "
            + function);
  }

  @Override
  public Undo lockSchema(Connection connection) throws SQLException {
    Jdbc.execute(connection, lock(SCHEMA_LOCK));
    return Undo.NOTHING;
  }

  @Override
  public Undo holdSchema(Connection connection) throws SQLException {
    Jdbc.execute(connection, "SELECT pg_catalog.pg_advisory_lock(" + SCHEMA_LOCK + ")");
    return () ->
        Jdbc.execute(connection, "SELECT pg_catalog.pg_advisory_unlock(" + SCHEMA_LOCK + ")");
  }

  /** A DROP that waits has readers queue behind it, so the lock is taken at once or not at all. */
  @Override
  public String dropExpired(String quotedName) {
    return "DO "
        + SYNTAX.quoteString(
            "BEGIN LOCK TABLE "
                + quotedName
                + " NOWAIT; DROP TABLE "
                + quotedName
                + "; EXCEPTION WHEN undefined_table THEN NULL; END");
  }

  @Override
  public List<String> definition(Connection connection, ObjectName table) throws SQLException {
    return PostgresCatalog.definition(connection, existing(connection, table));
  }

  @Override
  public Sizes sizes(Connection connection, ObjectName table) throws SQLException {
    return requireNonNull(
        Jdbc.first(
            connection,
            row ->
                row.getObject(1) == null
                    ? new Sizes(null, null, null)
                    : new Sizes(row.getLong(1), row.getLong(2) - row.getLong(3), row.getLong(3)),
            SIZES,
            table.quoted(SYNTAX)));
  }

  @Override
  public void createScratch(
      Connection connection, String name, List<Column> columns, ShardSql empty)
      throws SQLException {
    try (PreparedStatement create =
        connection.prepareStatement("CREATE TEMP TABLE " + name + " AS " + empty.sql())) {
      Parameters.bind(create, empty.arguments(), values);
      create.execute();
    }
  }

  /** The union takes its names and collations from the first arm, and drops its domains. */
  @Override
  public @Nullable ShardSql asQuery(ShardSql empty, List<Argument.Fetched[]> rows) {
    if (rows.isEmpty()) {
      return empty;
    }
    String unnesting = PostgresValues.unnesting(rows.get(0));
    if (unnesting == null) {
      return null;
    }
    List<Argument> arguments = new ArrayList<>(empty.arguments());
    for (int column = 0; column < rows.get(0).length; column++) {
      arguments.add(Argument.Bound.of(PostgresValues.texts(rows, column)));
    }
    String sql = "(" + empty.sql() + ") UNION ALL " + unnesting;
    return new ShardSql(empty.shard(), sql, arguments, empty.tables(), empty.reusable());
  }

  /** A domain may forbid the NULL that an outer join gives, and may be built on another. */
  @Override
  public boolean relaxScratch(Connection connection, String name) throws SQLException {
    List<String> changes = domainChanges(connection, name);
    boolean any = !changes.isEmpty();
    while (!changes.isEmpty()) {
      Jdbc.execute(connection, "ALTER TABLE " + name + " " + String.join(", ", changes));
      changes = domainChanges(connection, name);
    }
    return any;
  }

  private static List<String> domainChanges(Connection connection, String table)
      throws SQLException {
    return Jdbc.list(connection, row -> row.getString(1), DOMAIN_COLUMNS, table);
  }

  @Override
  public void indexScratch(Connection connection, String name, List<String> columns)
      throws SQLException {
    for (String column : columns) {
      Savepoint before = connection.getAutoCommit() ? null : connection.setSavepoint();
      try {
        Jdbc.execute(connection, "CREATE INDEX ON " + name + " (" + SYNTAX.quoteName(column) + ")");
      } catch (SQLException e) {
        if (!CANNOT_INDEX.contains(String.valueOf(e.getSQLState()))) {
          throw e;
        }
        if (before != null) {
          connection.rollback(before);
        }
      }
    }
    // Autovacuum never sees a temporary table.
    Jdbc.execute(connection, "ANALYZE " + name);
  }

  @Override
  public String dropScratch(String name) {
    return "DROP TABLE IF EXISTS pg_temp." + name;
  }

  /** The server's own checks of foreign keys are left out. */
  @Override
  public String statisticsQuery() {
    return """
        SELECT regexp_replace(query, '\\$\\d+', chr(63), 'g'), calls FROM pg_stat_statements \
        WHERE dbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()) \
        AND query NOT LIKE '%OPERATOR(pg_catalog.%'""";
  }
}
