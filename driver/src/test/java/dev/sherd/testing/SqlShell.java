package dev.sherd.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;

/**
 * A main class that runs each line of its input on a URL, and answers with the rows or the update
 * count. It connects at the first line, so that several can be made to open a cluster at once.
 */
public final class SqlShell {
  private SqlShell() {}

  /** Starts one, and waits until its backend's driver is loaded. */
  public static RunningJvm start(String url) throws IOException {
    RunningJvm shell = Jvm.start(SqlShell.class, url);
    assertThat(shell.receive()).isEqualTo("ready");
    return shell;
  }

  public static void main(String[] arguments) throws IOException, SQLException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Driver driver = DriverManager.getDriver(arguments[0]);
    System.out.println("ready");
    String sql = input.readLine();
    try (Connection connection = driver.connect(arguments[0], new Properties());
        Statement statement = connection.createStatement()) {
      for (; sql != null; sql = input.readLine()) {
        System.out.println(
            statement.execute(sql)
                ? String.join(",", Rows.of(statement.getResultSet()).lines())
                : Integer.toString(statement.getUpdateCount()));
      }
    }
  }
}
