package dev.sherd.testing;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Backend.POSTGRESQL_AS_INSTALLED;
import static dev.sherd.testing.Backend.SQLITE;

import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** The databases that tests run on. The system property {@code sherd.test.backends} picks them. */
public enum Backend {
  SQLITE,
  /** With prepared transactions on. */
  POSTGRESQL,
  /** With no prepared transactions. Used only by tests that name it. */
  POSTGRESQL_AS_INSTALLED,
  MARIADB,
  /** Needs the Maven profile {@code mysql}. */
  MYSQL;

  private static final String DEFAULT = "sqlite,postgresql,mariadb";
  private static final Map<Backend, Host> HOSTS = new EnumMap<>(Backend.class);

  /** The backends picked for this run, on which every general test runs. */
  public static List<Backend> selected() {
    return Stream.of(System.getProperty("sherd.test.backends", DEFAULT).split(","))
        .map(Backend::named)
        .toList();
  }

  /** The selected backends, less those whose programs are missing. */
  public static List<Backend> available() {
    return selected().stream().filter(backend -> backend.host().isAvailable()).toList();
  }

  static Backend named(String name) {
    return valueOf(name.strip().toUpperCase(Locale.ROOT));
  }

  public boolean isPostgres() {
    return this == POSTGRESQL || this == POSTGRESQL_AS_INSTALLED;
  }

  public boolean isMySqlFamily() {
    return this == MARIADB || this == MYSQL;
  }

  /** Chooses by dialect. */
  public <T> T pick(T sqlite, T postgres, T mySqlFamily) {
    return this == SQLITE ? sqlite : isPostgres() ? postgres : mySqlFamily;
  }

  /** The type of a date and time with no zone. */
  public String timestampType() {
    return pick("timestamp", "timestamp", "datetime");
  }

  /** The backend's own form of a generated primary key. */
  public String identityType() {
    return pick(
        "INTEGER PRIMARY KEY", "bigserial PRIMARY KEY", "bigint AUTO_INCREMENT PRIMARY KEY");
  }

  /** A parameter that equals the literal {@code 'yyyy-mm-dd hh:mm:ss'}. */
  public Object time(String literal) {
    return this == SQLITE ? literal : LocalDateTime.parse(literal.replace(' ', 'T'));
  }

  public String quote(String identifier) {
    String mark = pick("\"", "\"", "`");
    return mark + identifier.replace(mark, mark + mark) + mark;
  }

  /** A query with a row for each prepared branch on a server. */
  public String preparedBranches() {
    return pick("SELECT 1 WHERE 0", "SELECT gid FROM pg_prepared_xacts", "XA RECOVER");
  }

  /** One database's prepared branches, as the statements that finish them name them. */
  List<String> preparedBranches(Client client, String database) throws SQLException {
    if (!isMySqlFamily()) {
      return isPostgres()
          ? client.lines(
              "SELECT quote_literal(gid) FROM pg_prepared_xacts WHERE database = ?", database)
          : List.of();
    }
    return MySqlFamilyServer.preparedXids(client, database);
  }

  /** Creates empty databases, or skips the test if the backend is not installed. */
  public Databases createDatabases(int count) throws Exception {
    return installedHost().create(count);
  }

  /** As {@link #createDatabases(int)}, each named by the prefix and its number. */
  public Databases createDatabases(String prefix, int count) throws Exception {
    return installedHost().create(prefix, count);
  }

  private Host installedHost() {
    Assumptions.assumeTrue(host().isAvailable(), this + " is not installed");
    return host();
  }

  private Host host() {
    synchronized (HOSTS) {
      return HOSTS.computeIfAbsent(
          this, backend -> backend == SQLITE ? new SqliteFiles() : newServer());
    }
  }

  /** A server that no other test shares. It starts when it is first asked for databases. */
  public Server newServer() {
    return switch (this) {
      case SQLITE -> throw new IllegalStateException("SQLite has no server");
      case POSTGRESQL -> new PostgresServer(100);
      case POSTGRESQL_AS_INSTALLED -> new PostgresServer(0);
      case MARIADB -> new MariaDbServer();
      case MYSQL -> new MySqlServer();
    };
  }
}
