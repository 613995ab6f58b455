package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.DynamicSql;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.dialect.SystemCatalog;
import dev.sherd.internal.sql.Tokens;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A transaction keeps the lock of each table that it has used, so its locks tell what code did. */
final class PostgresDynamicSql implements DynamicSql {
  private static final Pattern DYNAMIC =
      Pattern.compile(
          "\\b(execute|cascade|(query|table|schema|database)_to_xml\\w*|ts_stat|crosstab\\d?|connectby|plpy|spi_\\w+|plv8)\\b");
  private static final Pattern COMMITS =
      Pattern.compile("\\b(?<!on\\s)(commit|rollback)\\s*(;|and\\b)");

  /**
   * A lock that was held already says nothing, so a stand-in's scans and catalog rows count too. A
   * foreign key's check may lock a physical table, and Sherd reads its own tables at any time.
   */
  private static final String TRACES =
"""
WITH held AS MATERIALIZED (
  SELECT relation, mode FROM pg_catalog.pg_locks WHERE pid = pg_backend_pid() AND relation IS NOT NULL)
SELECT c.oid::regclass::text, coalesce((
  SELECT string_agg(mode, ' ' ORDER BY mode) || concat_ws(' ', c.ctid, pg_stat_get_xact_numscans(c.oid),
    (SELECT string_agg(concat(ctid), '' ORDER BY attnum) FROM pg_catalog.pg_attribute WHERE attrelid = c.oid),
    (SELECT sum(pg_stat_get_xact_numscans(indexrelid) + 1) FROM pg_catalog.pg_index WHERE indrelid = c.oid),
    (SELECT string_agg(concat(ctid), '' ORDER BY objid) FROM pg_catalog.pg_depend WHERE refobjid = c.oid
       AND refclassid = 'pg_catalog.pg_class'::regclass))
  FROM held WHERE relation = c.oid), '')
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_trigger t ON t.tgrelid = c.oid AND t.tgname = 'sherd_guard'
UNION ALL
SELECT c.oid::regclass::text, string_agg(mode, ' ' ORDER BY mode) || c.relfilenode
FROM held JOIN pg_catalog.pg_class c ON c.oid = relation
WHERE NOT ? AND c.relkind = 'r' AND c.relname ~ ? AND mode <> 'RowShareLock'
  AND (mode <> 'AccessShareLock' OR c.relname !~ '^sherd_')
GROUP BY c.oid
""";

  @Override
  public boolean mayRun(Tokens statement, boolean reachesCode) {
    return reachesCode;
  }

  @Override
  public boolean isIn(String code) {
    return DYNAMIC.matcher(code).find();
  }

  @Override
  public boolean commitsIn(String code) {
    return COMMITS.matcher(code).find();
  }

  @Override
  public Map<String, String> traces(Connection connection, boolean standInsOnly)
      throws SQLException {
    return Jdbc.list(
            connection,
            row -> Map.entry(row.getString(1), row.getString(2)),
            TRACES,
            standInsOnly,
            SystemCatalog.OWN_OBJECTS)
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
