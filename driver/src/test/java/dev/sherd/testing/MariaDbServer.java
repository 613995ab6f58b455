package dev.sherd.testing;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A throw-away MariaDB server. */
final class MariaDbServer extends MySqlFamilyServer {
  private static final String SMALL_LOG = "--innodb-log-file-size=32M";

  @Override
  Optional<Path> program() {
    return find("mariadb", "mariadbd", List.of(Path.of("/usr/sbin")));
  }

  @Override
  String howToInstall() {
    return "Install MariaDB: apt-get install mariadb-server";
  }

  @Override
  List<String> initializeCommand(Path program) {
    return command(
        find("mariadb", "mariadb-install-db", List.of()).orElseThrow(),
        "--skip-test-db",
        SMALL_LOG,
        "--skip-name-resolve");
  }

  @Override
  List<String> startCommand(Path program) {
    return serverCommand(program, SMALL_LOG);
  }

  @Override
  String url(String database) {
    return "mariadb://%s:%d/%s?user=%s&password=%s&sslMode=disable"
        .formatted(ADDRESS, port, database, USER, PASSWORD);
  }

  @Override
  List<String> logOptions() {
    return List.of(
        "--log-bin=log", "--log-bin-trust-function-creators", "--log-slave-updates", serverId());
  }

  @Override
  Server sibling() {
    return new MariaDbServer();
  }

  @Override
  String followSql() {
    return "CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %d, MASTER_USER = '%s', MASTER_PASSWORD = '%s', MASTER_USE_GTID = slave_pos";
  }
}
