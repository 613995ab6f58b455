package dev.sherd;

import dev.sherd.internal.advisor.Advisor;
import java.io.PrintStream;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;

/**
 * Sherd's command line. Run it with the backend's JDBC driver on the class path.
 *
 * <p>It exits with 0 if the command has succeeded, 1 if it has failed, and 2 if it was mistyped.
 */
public final class SherdTool {
  private static final String USAGE =
      """
      Usage: java -cp sherd-all.jar:DRIVER.jar dev.sherd.SherdTool COMMAND

        advise URL   Reads a plain database or a cluster, and prints a rules file for it.

      The environment variable SHERD_PASSWORD gives the password, so that the URL need not.
      The exit status is 0 for success, 1 for a failure, and 2 for a mistyped command.
      """;

  private SherdTool() {}

  /** Runs one command, and exits. */
  public static void main(String[] arguments) {
    System.exit(run(List.of(arguments), System.out, System.err));
  }

  static int run(List<String> arguments, PrintStream out, PrintStream errors) {
    if (arguments.contains("--help")) {
      out.print(USAGE);
      return 0;
    }
    if (arguments.size() != 2
        || !arguments.get(0).equals("advise")
        || !arguments.get(1).startsWith("jdbc:")) {
      errors.print(USAGE);
      return 2;
    }
    Properties properties = new Properties();
    Optional.ofNullable(System.getenv("SHERD_PASSWORD"))
        .ifPresent(password -> properties.setProperty("password", password));
    try {
      out.print(Advisor.advise(arguments.get(1), properties));
      return 0;
    } catch (SQLException e) {
      errors.println(e.getMessage());
      return 1;
    }
  }
}
