package dev.sherd.benchmarks.application;

import dev.sherd.benchmarks.TempFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** New databases on the PostgreSQL server that {@code server.url} names. Closing drops them. */
final class Server implements AutoCloseable {
  private final String url = System.getProperty("server.url", "");
  private final List<String> names = new ArrayList<>();
  private final TempFolder folder;

  Server() throws IOException {
    if (!url.matches("jdbc:postgresql://[^/]+/[^?]*\\?.+")) {
      throw new IllegalArgumentException(
          "Give -Dserver.url=jdbc:postgresql://HOST/DATABASE?user=NAME");
    }
    folder = new TempFolder();
  }

  /** Whether {@code only}, a regular expression, picks the scenario. */
  static boolean picks(String scenario) {
    return Pattern.compile(System.getProperty("only", "")).matcher(scenario).find();
  }

  Path folder() {
    return folder.path();
  }

  /** Returns their URLs. */
  List<String> create(int count) throws SQLException {
    List<String> urls = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      urls.add(create(""));
    }
    return urls;
  }

  /** A new database with the contents of one that no one is using. */
  String copy(String original) throws SQLException {
    return create(" TEMPLATE " + original.replaceAll(".*/|\\?.*", ""));
  }

  private String create(String options) throws SQLException {
    String name = "benchmark_" + ProcessHandle.current().pid() + "_" + names.size();
    execute(url, "CREATE DATABASE " + name + options);
    names.add(name);
    return urlOf(name);
  }

  /**
   * Until autovacuum comes round, a database keeps plans that were made for nearly empty tables.
   */
  void analyze() throws SQLException {
    for (String name : names) {
      execute(urlOf(name), "VACUUM ANALYZE");
    }
  }

  private String urlOf(String name) {
    return url.replaceFirst("(//[^/]*/)[^?]*", "$1" + name)
        + "&sslmode=disable&reWriteBatchedInserts=true";
  }

  /** Sherd's URL for these databases. The rules may be empty. */
  String cluster(List<String> shards, String rules) throws IOException {
    String places =
        shards.stream()
            .map(shard -> shard.replaceAll(".*//|\\?.*", ""))
            .collect(Collectors.joining(",", "{", "}"));
    Path file = Files.writeString(Files.createTempFile(folder(), "rules", ".sql"), rules);
    return shards.get(0).replaceFirst("jdbc:(.*//)[^?]*", "jdbc:sherd:$1" + places)
        + "&sherd.rules="
        + file;
  }

  static String through(Relay relay, String url) {
    return url.replaceFirst("//[^/]*", "//" + relay.address());
  }

  static void execute(String url, String sql) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  @Override
  public void close() throws SQLException, IOException {
    for (String name : names) {
      execute(url, "DROP DATABASE " + name + " WITH (FORCE)");
    }
    folder.close();
  }
}
