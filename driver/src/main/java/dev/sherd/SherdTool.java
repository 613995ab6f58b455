package dev.sherd;

import dev.sherd.internal.advisor.Advisor;
import dev.sherd.internal.backend.Programs;
import dev.sherd.internal.backup.Backup;
import dev.sherd.internal.backup.Restore;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.engine.Engine;
import dev.sherd.internal.exec.SqlEngine;
import dev.sherd.internal.job.check.ClusterCheck;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Sherd's command line. Run it with the backend's JDBC driver on the class path, and see {@code
 * --help}.
 */
public final class SherdTool {
  private static final int FAILED = 1;
  private static final int MISTYPED = 2;
  private static final int FAULTS_FOUND = 3;
  private static final String BIN = "--bin=";
  private static final String USAGE =
      """
      Usage: java -cp sherd-all.jar:DRIVER.jar dev.sherd.SherdTool COMMAND

        advise URL        Reads a plain database or a cluster, and prints a rules file for it.
        backup URL DIR    Takes one consistent backup into a new folder, while writers go on.
        restore DIR URL   Fills empty databases from a backup.
        check URL         Checks the cluster's schemas, placement, indexes, keys and copies.

        --bin=DIR         The folder of pg_dump, mariadb-dump or mysqldump, if not on the PATH.
        --help            Prints this text.

      The environment variable SHERD_PASSWORD gives the password, so that the URL need not.

      Exit status: 0 for success, 1 for a failure, 2 for a mistyped command, and 3 if the check
      has found a fault.
      """;

  private SherdTool() {}

  /** Runs one command, and exits. */
  public static void main(String[] arguments) {
    System.exit(run(List.of(arguments), System.out, System.err));
  }

  static int run(List<String> arguments, PrintStream out, PrintStream errors) {
    if (arguments.contains("--help") || arguments.contains("-h")) {
      out.print(USAGE);
      return 0;
    }
    List<String> words = arguments.stream().filter(word -> !word.startsWith(BIN)).toList();
    String mistake = mistakeIn(words);
    if (mistake != null) {
      errors.print(mistake + "\n\n" + USAGE);
      return MISTYPED;
    }
    try {
      Path bin =
          arguments.stream()
              .filter(word -> word.startsWith(BIN))
              .map(word -> Path.of(word.substring(BIN.length())))
              .findFirst()
              .orElse(null);
      return run(words, new Programs(bin), out);
    } catch (SQLException | InvalidPathException e) {
      errors.println(e.getMessage());
    } catch (IOException e) {
      errors.println("A file could not be read or written: " + e);
    }
    return FAILED;
  }

  /** It quotes no argument, since one may hold a password. */
  private static @Nullable String mistakeIn(List<String> words) {
    String command = words.isEmpty() ? "" : words.get(0);
    String wanted =
        switch (command) {
          case "advise", "check" -> "URL";
          case "backup" -> "URL DIR";
          case "restore" -> "DIR URL";
          default -> null;
        };
    if (wanted == null) {
      return "Give one of the commands below.";
    }
    String given =
        words.stream()
            .skip(1)
            .map(word -> word.startsWith("jdbc:") ? "URL" : word.startsWith("-") ? "?" : "DIR")
            .collect(Collectors.joining(" "));
    return given.equals(wanted) ? null : "Write it as: " + command + " " + wanted;
  }

  private static int run(List<String> words, Programs programs, PrintStream out)
      throws SQLException, IOException {
    Properties properties = new Properties();
    Optional.ofNullable(System.getenv("SHERD_PASSWORD"))
        .ifPresent(password -> properties.setProperty("password", password));
    switch (words.get(0)) {
      case "advise" -> out.print(Advisor.advise(words.get(1), properties));
      case "backup" ->
          Backup.take(
              ClusterConfig.parse(words.get(1), properties),
              Path.of(words.get(2)),
              programs,
              out::println);
      case "restore" ->
          Restore.run(
              Path.of(words.get(1)),
              ClusterConfig.parse(words.get(2), properties),
              programs,
              out::println);
      default -> {
        return check(ClusterConfig.parse(words.get(1), properties), out);
      }
    }
    return 0;
  }

  private static int check(ClusterConfig config, PrintStream out) throws SQLException {
    try (Engine engine = Engine.open(config.existing());
        SqlEngine internal = engine.openInternal(1)) {
      int faults = new ClusterCheck(internal, out::println).run();
      out.println(faults == 0 ? "The cluster is sound." : "Faults found: " + faults + ".");
      return faults == 0 ? 0 : FAULTS_FOUND;
    }
  }
}
