package dev.sherd.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** What throw-away MariaDB and MySQL servers share. */
abstract class MySqlFamilyServer extends Server {
  private static final AtomicInteger SERVERS = new AtomicInteger();

  /** The options that both initialization and the server take. */
  final List<String> command(Path program, String... more) {
    List<String> command =
        new ArrayList<>(
            List.of(
                program.toString(),
                "--no-defaults",
                "--datadir=" + data(),
                "--tmpdir=" + directory,
                "--innodb-flush-log-at-trx-commit=2",
                "--innodb-doublewrite=0",
                "--innodb-file-per-table=0",
                "--innodb-use-native-aio=0"));
    if (AS_ROOT) {
      command.add("--user=root");
    }
    command.addAll(List.of(more));
    return command;
  }

  final List<String> serverCommand(Path program, String... more) {
    List<String> command =
        command(
            program,
            "--bind-address=" + ADDRESS,
            "--port=" + port,
            "--socket=" + directory.resolve("socket"),
            "--init-file=" + directory.resolve("init.sql"),
            "--skip-name-resolve",
            "--skip-log-bin",
            "--innodb-stats-persistent=0",
            "--innodb-purge-threads=1",
            "--max-connections=300",
            "--character-set-server=utf8mb4",
            "--default-time-zone=+00:00",
            "--lock-wait-timeout=60");
    command.addAll(List.of(more));
    return command;
  }

  /** Sherd documents the rights on the whole server that the user gets here. */
  @Override
  final void addUser(Path program) throws IOException {
    // MySQL keeps its UUID there, which a replica must not share.
    Files.deleteIfExists(data().resolve("auto.cnf"));
    Files.writeString(
        directory.resolve("init.sql"),
"""
CREATE USER IF NOT EXISTS %1$s@'%3$s' IDENTIFIED BY '%4$s', %2$s@'%3$s' IDENTIFIED BY '%4$s';
GRANT ALL ON *.* TO %1$s@'%3$s' WITH GRANT OPTION;
GRANT PROCESS /*!80000 , XA_RECOVER_ADMIN */ ON *.* TO %2$s@'%3$s';
GRANT SELECT ON performance_schema.* TO %2$s@'%3$s';
"""
            .formatted(ADMIN, USER, ADDRESS, PASSWORD));
  }

  @Override
  final String adminDatabase() {
    return "mysql";
  }

  @Override
  final String createSql(String database) {
    return "CREATE DATABASE %1$s\nGRANT ALL ON %1$s.* TO %2$s@'%3$s' WITH GRANT OPTION"
        .formatted(database, USER, ADDRESS);
  }

  @Override
  final String dropSql(String database) {
    return "DROP DATABASE %1$s\nREVOKE ALL ON %1$s.* FROM %2$s@'%3$s'"
        .formatted(database, USER, ADDRESS);
  }

  @Override
  final String connectionsSql() {
    return "SELECT db, info FROM information_schema.processlist WHERE db IS NOT NULL";
  }

  @Override
  final List<String> rollBackBranches(Client admin, List<String> databases) throws SQLException {
    List<String> names = new ArrayList<>();
    for (String database : databases) {
      names.addAll(preparedXids(admin, database));
    }
    for (String xid : names) {
      admin.execute("XA ROLLBACK " + xid);
    }
    return names;
  }

  /**
   * A database's prepared branches, as XA statements name them. Sherd ends each with a hash of the
   * database's name.
   */
  static List<String> preparedXids(Client client, String database) throws SQLException {
    List<String> xids = new ArrayList<>();
    try (Statement statement = client.connection().createStatement();
        ResultSet branch = statement.executeQuery("XA RECOVER")) {
      while (branch.next()) {
        String data = new String(branch.getBytes("data"), UTF_8);
        int split = branch.getInt("gtrid_length");
        if (data.endsWith(":%08x".formatted(database.hashCode()))) {
          xids.add(
              "'%s', '%s', %d"
                  .formatted(
                      data.substring(0, split), data.substring(split), branch.getLong("formatID")));
        }
      }
    }
    return xids;
  }

  /**
   * The statement that names a replica's source, with places for the host, port, user and password.
   */
  abstract String followSql();

  @Override
  final void follow(Server primary) throws Exception {
    start();
    admin().execute(followSql().formatted(ADDRESS, primary.port, ADMIN, PASSWORD));
    admin().script("SET GLOBAL read_only = ON\nSTART REPLICA");
  }

  @Override
  public final void promote() throws SQLException {
    admin().script("STOP REPLICA\nRESET REPLICA ALL\nSET GLOBAL read_only = OFF");
  }

  @Override
  public final void applyLog(boolean on) throws SQLException {
    admin().execute((on ? "START" : "STOP") + " REPLICA SQL_THREAD");
  }

  static String serverId() {
    return "--server-id=" + SERVERS.incrementAndGet();
  }
}
