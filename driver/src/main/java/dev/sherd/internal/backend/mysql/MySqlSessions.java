package dev.sherd.internal.backend.mysql;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.LastKeyUse;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.SessionSupport;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * The state of a MariaDB or MySQL session.
 *
 * @param mariaDb tells whether the server is MariaDB, once the backend has started
 */
record MySqlSessions(ClusterConfig config, BooleanSupplier mariaDb) implements SessionSupport {
  private static final Set<String> STATELESS_STATEMENTS =
      Set.of(
          "SELECT",
          "WITH",
          "VALUES",
          "TABLE",
          "(",
          "INSERT",
          "REPLACE",
          "UPDATE",
          "DELETE",
          "EXPLAIN",
          "SHOW",
          "DESCRIBE",
          "DESC",
          "ANALYZE",
          "OPTIMIZE",
          "CHECK",
          "CHECKSUM",
          "REPAIR",
          "TRUNCATE",
          "KILL",
          "UNLOCK",
          "CREATE",
          "ALTER",
          "DROP",
          "RENAME",
          "GRANT",
          "REVOKE");

  private static final Set<String> STATEFUL_FUNCTIONS = Set.of("GET_LOCK", "CONNECTION_ID");
  private static final Pattern LAST_KEY =
      Pattern.compile("(?i)@@(\\w+\\.)?(identity|last_insert_id)");
  private static final Set<String> SEQUENCE_WORDS =
      Set.of("NEXTVAL", "LASTVAL", "SETVAL", "CURRVAL");

  @Override
  public Setting lockTimeout(Duration longest) {
    String seconds = Long.toString(Math.max(1, longest.plusMillis(999).toSeconds()));
    return Setting.restorable(
        "Sherd's lock timeout",
        "SET SESSION lock_wait_timeout = #, SESSION innodb_lock_wait_timeout = #"
            .replace("#", seconds),
        "SELECT CONCAT('SET SESSION lock_wait_timeout = ', @@lock_wait_timeout,"
            + " ', SESSION innodb_lock_wait_timeout = ', @@innodb_lock_wait_timeout)");
  }

  @Override
  public List<Setting> forScratch() {
    List<Setting> settings = new ArrayList<>();
    // Otherwise CREATE TABLE ... SELECT locks what it reads, and waits for the caller's own writes.
    settings.add(Setting.isolation(Connection.TRANSACTION_READ_COMMITTED));
    // A scratch table has no keys, so the server cannot see that a column depends on a group's.
    settings.add(changing("sql_mode", "REPLACE(@@sql_mode, 'ONLY_FULL_GROUP_BY', '')"));
    if (mariaDb.getAsBoolean()) {
      // It loses rows when it merges a derived table under a window function and an IN subquery.
      settings.add(changing("optimizer_switch", "'derived_merge=off'"));
    }
    return settings;
  }

  @Override
  public List<Setting> forBookkeeping() {
    return List.of(
        Setting.restorable(
            "Sherd's sql_safe_updates",
            "SET SESSION sql_safe_updates = 0",
            "SELECT CONCAT('SET SESSION sql_safe_updates = ', IF(@@sql_safe_updates, 1, 0))"));
  }

  private static Setting changing(String variable, String value) {
    String set = "SET SESSION " + variable + " = ";
    return Setting.restorable(
        "Sherd's " + variable,
        set + value,
        "SELECT CONCAT('" + set + "', QUOTE(@@" + variable + "))");
  }

  @Override
  public boolean isolationIsAnOption() {
    return config.backendOption("transactionIsolation") != null
        || Stream.of("sessionVariables", "initSql")
            .anyMatch(
                option ->
                    String.valueOf(config.backendOption(option))
                        .toLowerCase(Locale.ROOT)
                        .contains("isolation"));
  }

  @Override
  public boolean keepsWarnings() {
    return true;
  }

  @Override
  public boolean canSwitchDatabase() {
    return true;
  }

  @Override
  public SessionEffect effectOf(Tokens statement) {
    SessionEffect effect =
        STATELESS_STATEMENTS.contains(statement.get(0).word())
            ? SessionEffect.NONE
            : SessionEffect.KEEPS_STATE;
    for (int i = 0; i < statement.size(); i++) {
      effect = effect.and(effectAt(statement, i));
    }
    return effect;
  }

  @Override
  public LastKeyUse lastKeyUse(Tokens statement, boolean callsUserCode) {
    String words = statement.words(statement.all());
    if (words.matches("( CALL| \\{|.* LAST_INSERT_ID \\((?! \\))).*")) {
      return LastKeyUse.SETS;
    }
    boolean reads =
        callsUserCode
            || (words.contains(" LAST_INSERT_ID") && words.matches(" (SET|DO) .*|.* INTO  .*"))
            || IntStream.range(0, statement.size())
                .anyMatch(i -> LAST_KEY.matcher(statement.get(i).text()).matches());
    return reads ? LastKeyUse.READS : LastKeyUse.NONE;
  }

  @Override
  public String keyStepQuery() {
    return "SELECT @@auto_increment_increment, @@auto_increment_offset, FIND_IN_SET('NO_AUTO_VALUE_ON_ZERO', @@sql_mode) = 0";
  }

  private static SessionEffect effectAt(Tokens statement, int i) {
    Token token = statement.get(i);
    Token next = statement.get(i + 1);
    if (token.is("FOUND_ROWS") && next.is("(")) {
      return SessionEffect.READS_LAST_RESULT;
    }

    boolean shows = statement.get(0).is("SHOW");
    if ((token.isUserVariable() && (next.is(":=") || statement.get(i - 1).is("INTO")))
        || (token.is("TEMPORARY") && statement.get(0).is("CREATE"))
        || token.is("SQL_CALC_FOUND_ROWS")
        || (STATEFUL_FUNCTIONS.contains(token.word()) && next.is("("))
        || (shows && token.word().startsWith("PROFILE"))) {
      return SessionEffect.KEEPS_STATE;
    }
    if ((shows && (token.is("WARNINGS") || token.is("ERRORS")))
        || token.text().matches("(?i)@@(\\w+\\.)?(warning|error)_count")) {
      return SessionEffect.READS_WARNINGS;
    }
    return SEQUENCE_WORDS.contains(token.word()) || (token.is("VALUE") && next.is("FOR"))
        ? SessionEffect.LEAVES_VALUES
        : SessionEffect.NONE;
  }

  /** The server does not hold a function to what it declares, so any may take a lock. */
  @Override
  public boolean hasStatefulRoutine(Connection connection, Set<String> names) throws SQLException {
    return !Jdbc.list(
            connection,
            row -> true,
            "SELECT 1 FROM information_schema.routines WHERE routine_schema = DATABASE()"
                + " AND routine_type = 'FUNCTION' AND routine_name IN ("
                + markers(names)
                + ")",
            names.toArray())
        .isEmpty();
  }

  /** A trigger may set a variable, and a default may draw from a sequence. */
  @Override
  public boolean writesLeaveValues(Connection connection, Set<String> names) throws SQLException {
    return !Jdbc.list(
            connection,
            row -> true,
            "SELECT 1 FROM information_schema.triggers WHERE trigger_schema = DATABASE()"
                + " AND action_statement LIKE '%@%' UNION ALL SELECT 1 FROM"
                + " information_schema.columns WHERE table_schema = DATABASE()"
                + " AND column_default LIKE '%nextval%' AND table_name IN ("
                + markers(names)
                + ")",
            names.toArray())
        .isEmpty();
  }

  /**
   * mariadb-java-client's abort and close both read from the socket before they close it, and so
   * queue behind the very read that hangs. Only closing the socket itself ends that.
   */
  @Override
  public void sever(Connection connection) throws SQLException {
    try {
      Object part = connection.unwrap(Connection.class);
      for (String name : List.of("client", "currentClient", "socket")) {
        part = fieldOrSelf(part, name);
      }
      if (part instanceof Socket socket) {
        socket.close();
        return;
      }
    } catch (IOException | IllegalAccessException | RuntimeException hidden) {
      LoggerFactory.getLogger(MySqlSessions.class).debug("Could not reach a socket.", hidden);
    }
    connection.abort(Runnable::run);
  }

  private static String markers(Set<String> names) {
    return String.join(", ", Collections.nCopies(names.size(), "?"));
  }

  private static Object fieldOrSelf(Object owner, String name) throws IllegalAccessException {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          field.setAccessible(true);
          return requireNonNull(field.get(owner));
        }
      }
    }
    return owner;
  }
}
