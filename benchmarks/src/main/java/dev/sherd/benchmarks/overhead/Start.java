package dev.sherd.benchmarks.overhead;

import static java.util.stream.Collectors.joining;

import dev.sherd.benchmarks.Turns;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A new JVM that connects to one shard, or to the cluster, and reads one row. */
final class Start {
  private Start() {}

  /** Takes a URL and a query for account 1. */
  public static void main(String[] args) throws SQLException {
    try (Connection connection = DriverManager.getConnection(args[0]);
        PreparedStatement select = connection.prepareStatement(args[1])) {
      select.setLong(1, 1);
      try (ResultSet row = select.executeQuery()) {
        Runtime.getRuntime().halt(row.next() && row.getString(1).equals("Account 1") ? 0 : 1);
      }
    }
  }

  static Turns.Work of(Client client) throws IOException {
    // Each JVM gets only the jars that its contender needs.
    String needed =
        switch (client.contender) {
          case RAW, THREADED -> "benchmarks";
          case SHERD -> "benchmarks|driver|routing|keygen|partition-rules|caffeine|slf4j";
          case SHARDINGSPHERE -> ".*";
        };
    Pattern jars =
        Pattern.compile(
            "(sherd-)?("
                + needed
                + "|"
                + (client.site.isSqlite() ? "sqlite-jdbc" : "postgresql")
                + ")(-.*)?");
    ProcessBuilder java =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                    .filter(
                        entry ->
                            jars.matcher(
                                    new File(entry.replaceFirst(".target.classes.?$", ""))
                                        .getName())
                                .matches())
                    .collect(joining(File.pathSeparator)),
                Start.class.getName(),
                Client.urls(client.site, client.contender, Site.MAIN, "").get(client.of(1)),
                client.sql(Reads.POINT + "?"))
            .inheritIO();
    return () -> {
      try {
        Reads.check(java.start().waitFor() == 0);
      } catch (IOException | InterruptedException e) {
        throw new IllegalStateException(e);
      }
    };
  }
}
