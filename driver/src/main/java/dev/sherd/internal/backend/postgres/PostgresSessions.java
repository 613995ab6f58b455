package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.BehindPooler;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.SessionSupport;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.sql.Tokens;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** The state of a PostgreSQL session. */
record PostgresSessions(ClusterConfig config) implements SessionSupport {
  private static final Set<String> STATELESS_STATEMENTS =
      Set.of(
          "SELECT",
          "WITH",
          "VALUES",
          "TABLE",
          "(",
          "INSERT",
          "UPDATE",
          "DELETE",
          "MERGE",
          "EXPLAIN",
          "SHOW",
          "NOTIFY",
          "LOCK",
          "ANALYZE",
          "VACUUM",
          "REINDEX",
          "CLUSTER",
          "CHECKPOINT",
          "REFRESH",
          "TRUNCATE",
          "COPY",
          "CREATE",
          "ALTER",
          "DROP",
          "GRANT",
          "REVOKE",
          "COMMENT",
          "CHECK",
          "REPAIR");

  /** A large object's descriptor, a seed and a dblink connection are the session's too. */
  private static final Pattern STATEFUL_FUNCTION =
      Pattern.compile(
          "PG_(TRY_)?ADVISORY_LOCK(_SHARED)?|PG_BACKEND_PID|SETSEED|LO_OPEN|DBLINK_\\w+");

  private static final Pattern OF_TRANSACTION =
      Pattern.compile("TXID_CURRENT\\w*|PG_CURRENT_(XACT_ID\\w*|SNAPSHOT)");

  private static final Pattern ACTS =
      Pattern.compile("PG_(TRY_)?ADVISORY_XACT_LOCK(_SHARED)?|PG_NOTIFY");
  private static final Set<String> SEQUENCE_FUNCTIONS =
      Set.of("NEXTVAL", "SETVAL", "CURRVAL", "LASTVAL");

  /** A timeout of 0 would mean no limit. */
  @Override
  public Setting lockTimeout(Duration longest) {
    return Setting.restorable(
        "Sherd's lock timeout",
        "SET lock_timeout = " + Math.min(Integer.MAX_VALUE, Math.max(1, longest.toMillis())),
        "SELECT 'SET lock_timeout = ' || quote_literal(current_setting('lock_timeout'))");
  }

  /** A read-only transaction cannot make temporary tables. */
  @Override
  public List<Setting> forScratch() {
    return readOnly(false);
  }

  @Override
  public List<Setting> schema(@Nullable String name) {
    return List.of(
        Setting.of(
            "search_path", Optional.ofNullable(name), connection -> connection.setSchema(name)));
  }

  @Override
  public SessionEffect effectOf(Tokens statement) {
    SessionEffect effect = SessionEffect.NONE;
    for (int i = 0; i < statement.size(); i++) {
      String word = statement.get(i).word();
      boolean call = statement.get(i + 1).is("(");
      if ((i == 0 && !STATELESS_STATEMENTS.contains(word))
          || (call && STATEFUL_FUNCTION.matcher(word).matches())
          || word.equals("PG_TEMP")
          || (word.matches("TEMP(ORARY)?")
              && statement.get(i - 1).word().matches("CREATE|REPLACE|INTO|LOCAL|GLOBAL"))) {
        return SessionEffect.KEEPS_STATE;
      }
      if (call && SEQUENCE_FUNCTIONS.contains(word)) {
        effect = effect.and(SessionEffect.LEAVES_VALUES);
      } else if (call && ACTS.matcher(word).matches()) {
        effect = effect.and(SessionEffect.ACTS_IN_TRANSACTION);
      } else if (call
          && (OF_TRANSACTION.matcher(word).matches()
              // A literal may have become a marker, so any name but a plain other one counts.
              || (word.equals("CURRENT_SETTING")
                  && !statement.get(i + 2).text().matches("(?i)'(?!transaction_).*")))) {
        effect = effect.and(SessionEffect.READS_TRANSACTION);
      }
    }
    return effect;
  }

  /** An extension's functions in C, such as those that make UUIDs, are taken to keep nothing. */
  @Override
  public boolean hasStatefulRoutine(Connection connection, Set<String> names) throws SQLException {
    return exists(
        connection,
        "SELECT FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang"
            + " WHERE p.proname = ANY (?::name[]) AND p.provolatile = 'v'"
            + " AND l.lanname NOT IN ('c', 'internal')"
            + " AND p.pronamespace <> 'pg_catalog'::regnamespace",
        connection.createArrayOf("text", names.toArray()));
  }

  /** A column may draw from a sequence, and so may a trigger or a rule. */
  @Override
  public boolean writesLeaveValues(Connection connection, Set<String> names) throws SQLException {
    return exists(
        connection,
        "SELECT FROM pg_catalog.pg_class c WHERE c.relname = ANY (?::name[])"
            + " AND (c.relhasrules OR EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)"
            + " OR EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attidentity <> '')"
            + " OR EXISTS (SELECT FROM pg_catalog.pg_attrdef WHERE adrelid = c.oid"
            + " AND pg_catalog.pg_get_expr(adbin, adrelid) LIKE '%nextval%'))",
        connection.createArrayOf("text", names.toArray()));
  }

  private static boolean exists(Connection connection, String query, Object... values)
      throws SQLException {
    return Jdbc.list(connection, row -> row.getBoolean(1), "SELECT EXISTS (" + query + ")", values)
        .get(0);
  }

  /**
   * DISCARD ALL keeps the options that pgjdbc sends with its login, but not the two that it may SET
   * afterwards.
   */
  @Override
  public boolean reset(Connection connection) throws SQLException {
    if (config.backendOption("readOnlyMode") != null || connection instanceof BehindPooler) {
      return false;
    }
    Jdbc.execute(connection, "DISCARD ALL");
    try {
      // The driver keeps those that have come, and would give them to the next borrower.
      connection.getClass().getMethod("getNotifications").invoke(connection);
    } catch (ReflectiveOperationException e) {
      return false;
    }
    connection.setClientInfo(
        "ApplicationName",
        Objects.requireNonNullElse(
            config.backendOption("ApplicationName"), "PostgreSQL JDBC Driver"));
    return true;
  }

  @Override
  public Undo asLoginUser(Connection connection) throws SQLException {
    String restore =
        Jdbc.first(
            connection,
            row -> row.getString(1),
            "SELECT format('SET LOCAL SESSION AUTHORIZATION %I; SET LOCAL ROLE %L', session_user, current_setting('role')) WHERE current_user <> ?",
            connection.getMetaData().getUserName());
    if (restore == null) {
      return Undo.NOTHING;
    }
    Jdbc.execute(connection, "SET LOCAL SESSION AUTHORIZATION DEFAULT; SET LOCAL ROLE NONE");
    return () -> Jdbc.execute(connection, restore);
  }

  @Override
  public Supplier<String> literalSettings(Connection connection) throws SQLException {
    PGConnection own = connection.unwrap(PGConnection.class);
    return () ->
        own.getParameterStatus("TimeZone")
            + ";"
            + own.getParameterStatus("DateStyle")
            + ";"
            + own.getParameterStatus("IntervalStyle");
  }
}
