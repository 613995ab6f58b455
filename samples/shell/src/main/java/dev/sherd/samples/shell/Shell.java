package dev.sherd.samples.shell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import sqlline.SqlLine;

/** Opens SQLLine on a cluster. */
public final class Shell {
  private Shell() {}

  /** Takes a URL, or makes a demo cluster of SQLite files in the temporary folder. */
  public static void main(String[] args) throws IOException, SQLException {
    String url = args.length > 0 ? args[0] : demo(Files.createTempDirectory("sherd-demo"));
    if (open(url, new SqlLine(), null) != SqlLine.Status.OK) {
      System.exit(1);
    }
  }

  /** Reads commands from the input, or from the terminal if that is null. */
  static SqlLine.Status open(String url, SqlLine shell, @Nullable InputStream input)
      throws IOException {
    return shell.begin(
        new String[] {
          "-u",
          url,
          "--connectInteractionMode=notAskCredentials",
          "--isolation=TRANSACTION_READ_COMMITTED",
          // SQLLine would cut each line to the terminal's width, which is 0 for a pipe.
          "--maxWidth=10000"
        },
        input,
        false);
  }

  static String demo(Path folder) throws IOException, SQLException {
    String url = "jdbc:sherd:sqlite:" + folder.resolve("shop") + "{0..3}.db";
    try (InputStream script = requireNonNull(Shell.class.getResourceAsStream("/demo.sql"));
        Connection connection = DriverManager.getConnection(url);
        Statement statement = connection.createStatement()) {
      statement.executeUpdate(new String(script.readAllBytes(), UTF_8));
    }
    return url;
  }
}
