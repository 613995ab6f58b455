package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Backups;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Programs;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.sql.SqlState;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Dumps by mariadb-dump or mysqldump. No connection can give another its snapshot, so the program
 * must take its own while commits are paused.
 */
record MySqlBackups(ClusterConfig config, boolean mariaDb) implements Backups {
  /** A table that exists while a dump is being loaded, which takes many transactions. */
  private static final String UNFINISHED = "sherd_restoring";

  private static final String LOCK = "CONCAT('sherd-b:', SHA2(DATABASE(), 224))";
  private static final Pattern ADDRESS =
      Pattern.compile(
          "//(?:[^/?]*@)?(?:address=\\(host=([^)]+)\\)(?:\\(port=(\\d+)\\))?[^,/]*|([^\\[:,/?()]+|\\[[^]]+])(?::(\\d+))?)(?:[/?]|$)");

  static void requireWhole(Connection connection) throws SQLException {
    String sql =
        "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?";
    if (!Jdbc.list(connection, row -> true, sql, UNFINISHED).isEmpty()) {
      throw SqlState.CANNOT_CONNECT.error(
          "A restore into this database has not finished. Empty the databases, and restore again.");
    }
  }

  @Override
  public String suffix() {
    return ".sql";
  }

  /** A trial run also loads the program, so that it starts quickly while commits are paused. */
  @Override
  public void requireUsable(Connection connection, Programs programs) throws SQLException {
    try (Programs.Running trial =
        Programs.start(new ProcessBuilder(dumper(programs), "--version"))) {
      trial.finish();
    }
  }

  private String dumper(Programs programs) throws SQLException {
    return mariaDb ? programs.find("mariadb-dump", "mysqldump") : programs.find("mysqldump");
  }

  @Override
  public Undo announce(Connection connection) throws SQLException {
    if (!Jdbc.list(connection, row -> row.getBoolean(1), "SELECT GET_LOCK(" + LOCK + ", 1)")
        .get(0)) {
      throw new SQLException("Another backup is running.", "HY000", MySqlBackend.LOCK_WAIT_TIMEOUT);
    }
    return () -> Jdbc.execute(connection, "DO RELEASE_LOCK(" + LOCK + ")");
  }

  @Override
  public boolean isRunning(Connection connection) throws SQLException {
    return Jdbc.list(connection, row -> !row.getBoolean(1), "SELECT IS_FREE_LOCK(" + LOCK + ")")
        .get(0);
  }

  @Override
  public Dump start(Connection connection, int shard, Path file, Programs programs)
      throws SQLException {
    List<String> options =
        new ArrayList<>(
            List.of(
                "--single-transaction",
                "--verbose",
                "--routines",
                "--events",
                "--hex-blob",
                "--no-tablespaces",
                "--result-file=" + file));
    if (!mariaDb) {
      // Otherwise it locks the whole server, and the dump loads only into a new one.
      options.add("--set-gtid-purged=OFF");
    }
    Programs.Running dump = Programs.start(command(connection, dumper(programs), options));
    try {
      // By then it has its snapshot, and its list of tables.
      dump.awaitMessage("Retrieving table structure");
      return dump;
    } catch (SQLException e) {
      dump.close();
      throw e;
    }
  }

  @Override
  public void load(Jdbc.Runner borrowing, int shard, Path file, Programs programs)
      throws SQLException {
    String client = mariaDb ? programs.find("mariadb", "mysql") : programs.find("mysql");
    ProcessBuilder command =
        borrowing.call(
            connection -> {
              ProcessBuilder made =
                  command(connection, client, List.of("--binary-mode", "--comments"));
              Jdbc.execute(connection, "CREATE TABLE " + UNFINISHED + " (id int PRIMARY KEY)");
              return made;
            });
    try (Programs.Running running = Programs.start(command.redirectInput(file.toFile()))) {
      running.finish();
    }
    borrowing.call(connection -> Jdbc.update(connection, "DROP TABLE " + UNFINISHED));
  }

  /** An option file could change what a dump holds, so none is read. */
  private ProcessBuilder command(Connection connection, String program, List<String> options)
      throws SQLException {
    Matcher address = ADDRESS.matcher(connection.getMetaData().getURL());
    if (!address.find()) {
      throw SqlState.REFUSED.error(
          "Sherd cannot tell " + program + " which server to use. Name the hosts as host:port.");
    }
    int host = address.group(1) != null ? 1 : 3;
    ProcessBuilder command =
        new ProcessBuilder(
            program,
            "--no-defaults",
            "--protocol=tcp",
            "--host=" + address.group(host).replaceAll("[\\[\\]]", ""),
            "--port=" + Objects.requireNonNullElse(address.group(host + 1), "3306"),
            "--user=" + Jdbc.text(connection, "SELECT USER()").replaceFirst("@[^@]*$", ""),
            "--default-character-set=utf8mb4",
            "--max-allowed-packet=1G");
    command.command().addAll(encryption(connection));
    command.command().addAll(options);
    command.command().addAll(List.of("--", Jdbc.text(connection, "SELECT DATABASE()")));
    command.environment().put("MYSQL_PWD", Objects.requireNonNullElse(config.password(), ""));
    return command;
  }

  /** The program is as strict as the driver. */
  private List<String> encryption(Connection connection) throws SQLException {
    String mode = String.valueOf(config.backendOption("sslMode")).toLowerCase(Locale.ROOT);
    boolean required =
        !Jdbc.list(connection, row -> row.getString(2), "SHOW SESSION STATUS LIKE 'Ssl_cipher'")
            .get(0)
            .isEmpty();
    // With the older options, only MariaDB's driver verifies by default.
    boolean verifies =
        required
            && (mode.startsWith("verify")
                || Boolean.parseBoolean(config.backendOption("verifyServerCertificate"))
                || (config.scheme().equals("mariadb")
                    && config.backendOption("sslMode") == null
                    && config.backendOption("trustServerCertificate") == null));

    List<String> options = new ArrayList<>();
    if (mariaDb) {
      options.add(required ? "--ssl" : "--skip-ssl");
      options.add(verifies ? "--ssl-verify-server-cert" : "--skip-ssl-verify-server-cert");
    } else {
      options.add(
          "--ssl-mode="
              + (verifies
                  ? (mode.endsWith("ca") ? "VERIFY_CA" : "VERIFY_IDENTITY")
                  : required ? "REQUIRED" : "PREFERRED"));
    }
    Optional.ofNullable(config.backendOption("serverSslCert"))
        .or(() -> Optional.ofNullable(System.getenv("SSL_CERT_FILE")))
        .filter(authority -> verifies)
        .ifPresent(authority -> options.add("--ssl-ca=" + authority));
    return options;
  }

  @Override
  public String serverOf(Connection connection) throws SQLException {
    // The high bits of such a number are the time at which the server started.
    return Jdbc.text(
        connection,
        mariaDb
            ? "SELECT CONCAT_WS(' ', @@hostname, @@port, @@server_id, UUID_SHORT() >> 24)"
            : "SELECT @@server_uuid");
  }

  /** A binary log has no marks, but it can be replayed up to a position. */
  @Override
  public String markLog(Connection connection, String name) throws SQLException {
    DatabaseMetaData server = connection.getMetaData();
    boolean renamed =
        !mariaDb
            && 100 * server.getDatabaseMajorVersion() + server.getDatabaseMinorVersion() >= 802;
    String position =
        Jdbc.first(
            connection,
            row -> row.getString(1) + ":" + row.getLong(2),
            renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS");
    if (position == null) {
      throw SqlState.NOT_READY.error(
          "The server has no binary log to recover from. Turn log_bin on.");
    }
    return position;
  }
}
