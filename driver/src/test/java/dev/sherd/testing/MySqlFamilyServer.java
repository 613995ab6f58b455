package dev.sherd.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What throw-away MariaDB and MySQL servers share. */
abstract class MySqlFamilyServer extends Server {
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
            "--performance-schema=0",
            "--max-connections=300",
            "--character-set-server=utf8mb4",
            "--default-time-zone=+00:00",
            "--lock-wait-timeout=60");
    command.addAll(List.of(more));
    return command;
  }

  final void writeInitFile() throws IOException {
    String account = "'" + USER + "'@'" + ADDRESS + "'";
    Files.write(
        directory.resolve("init.sql"),
        List.of(
            "CREATE USER IF NOT EXISTS " + account + " IDENTIFIED BY '" + PASSWORD + "';",
            "GRANT ALL ON *.* TO " + account + " WITH GRANT OPTION;"));
  }

  @Override
  final String adminDatabase() {
    return "mysql";
  }

  @Override
  final String createSql(String database) {
    return "CREATE DATABASE " + database;
  }

  @Override
  final String dropSql(String database) {
    return "DROP DATABASE " + database;
  }
}
