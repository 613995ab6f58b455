package dev.sherd.benchmarks.opening;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Opens a cluster and runs one query, in a JVM that has done nothing else. */
public final class FirstQuery {
  /** Not an argument, which other users could read along with its password. */
  private static final String URL_VARIABLE = "SHERD_BENCHMARK_URL";

  /** Both times count from the call of {@code getConnection}. */
  record Timing(long connectedMillis, long answeredMillis, long answer) {}

  private FirstQuery() {}

  static Timing inNewJvm(String url, String sql) throws IOException, InterruptedException {
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-classpath",
                System.getProperty("java.class.path"),
                FirstQuery.class.getName(),
                sql)
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().put(URL_VARIABLE, url);
    Process jvm = builder.start();
    String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
    if (jvm.waitFor() != 0) {
      throw new IOException("The new JVM failed on " + sql);
    }
    long[] numbers = output.lines().mapToLong(Long::parseLong).toArray();
    return new Timing(numbers[0], numbers[1], numbers[2]);
  }

  public static void main(String[] args) throws SQLException {
    long start = System.nanoTime();
    try (Connection connection = DriverManager.getConnection(System.getenv(URL_VARIABLE))) {
      long connected = System.nanoTime();
      try (Statement statement = connection.createStatement();
          ResultSet row = statement.executeQuery(args[0])) {
        row.next();
        long answer = row.getLong(1);
        long answered = System.nanoTime();
        System.out.println((connected - start) / 1_000_000);
        System.out.println((answered - start) / 1_000_000);
        System.out.println(answer);
      }
    }
  }
}
