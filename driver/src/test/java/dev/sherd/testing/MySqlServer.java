package dev.sherd.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A throw-away MySQL server. */
final class MySqlServer extends MySqlFamilyServer {
  @Override
  Optional<Path> program() {
    // MariaDB installs a mysqld too.
    return find("mysql", "mysqld", List.of())
        .filter(program -> !Files.exists(program.resolveSibling("mariadbd")));
  }

  @Override
  String howToInstall() {
    return "Install MySQL (conda-forge's mysql-server) and pass -Dsherd.test.mysql.home=DIR";
  }

  @Override
  List<String> initializeCommand(Path program) {
    return command(program, "--initialize-insecure");
  }

  @Override
  List<String> startCommand(Path program) {
    return serverCommand(program, "--mysqlx=OFF");
  }

  @Override
  String url(String database) {
    return "mysql://%s:%d/%s?user=%s&password=%s&sslMode=DISABLED&allowPublicKeyRetrieval=true"
        .formatted(ADDRESS, port, database, USER, PASSWORD);
  }

  @Override
  List<String> logOptions() {
    return List.of(
        "--log-bin=log",
        "--log-bin-trust-function-creators",
        "--gtid-mode=ON",
        "--enforce-gtid-consistency",
        "--sync-binlog=0",
        serverId());
  }

  @Override
  Server sibling() {
    return new MySqlServer();
  }

  @Override
  String followSql() {
    return "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = '%s', SOURCE_PASSWORD = '%s', SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1";
  }
}
