package dev.sherd.internal.backend;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.sql.SqlState;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds and starts a backend's own command-line programs.
 *
 * @param folder where they are; null for the PATH
 */
public record Programs(@Nullable Path folder) {
  /** The first of these programs that is installed. */
  public String find(String... names) throws SQLException {
    List<String> folders =
        folder != null
            ? List.of(folder.toString())
            : List.of(
                Objects.requireNonNullElse(System.getenv("PATH"), "").split(File.pathSeparator));
    return Stream.of(names)
        .flatMap(name -> Stream.of(name, name + ".exe"))
        .flatMap(name -> folders.stream().map(each -> Path.of(each, name)))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () ->
                SqlState.NOT_READY.error(
                    "The program "
                        + names[0]
                        + " is not "
                        + (folder == null ? "on the PATH" : "in " + folder)
                        + ". Install it, or name its folder with --bin."))
        .toString();
  }

  /** Starts a program. Give a password in the environment, since anyone can read a command line. */
  public static Running start(ProcessBuilder program) throws SQLException {
    try {
      return new Running(
          program.command().get(0),
          program.redirectOutput(ProcessBuilder.Redirect.DISCARD).start());
    } catch (IOException e) {
      throw SqlState.NOT_READY.error(String.valueOf(e.getMessage()), e);
    }
  }

  /** A program that has been started. */
  public static final class Running implements Backups.Dump {
    private static final int KEPT_LINES = 8;

    private final String name;
    private final Process process;
    private final BufferedReader messages;
    private final Deque<String> last = new ArrayDeque<>();

    private Running(String name, Process process) {
      this.name = name;
      this.process = process;
      this.messages = process.errorReader(UTF_8);
    }

    /** Waits until it has said this. Fails if it ends without. */
    public void awaitMessage(String text) throws SQLException {
      if (!readUntil(line -> line.contains(text))) {
        throw failure();
      }
    }

    private boolean readUntil(Predicate<String> wanted) throws SQLException {
      try {
        for (String line = messages.readLine(); line != null; line = messages.readLine()) {
          if (wanted.test(line)) {
            return true;
          }
          // Such lines only tell of progress.
          if (!line.startsWith("--") && last.add(line) && last.size() > KEPT_LINES) {
            last.remove();
          }
        }
        return false;
      } catch (IOException e) {
        throw SqlState.NOT_READY.error("Lost the output of " + name + ": " + e.getMessage(), e);
      }
    }

    @Override
    public void finish() throws SQLException {
      readUntil(line -> false);
      if (process.onExit().join().exitValue() != 0) {
        throw failure();
      }
    }

    private SQLException failure() {
      return SqlState.NOT_READY.error(name + " failed: " + String.join("\n", last));
    }

    @Override
    public void close() {
      process.destroyForcibly().onExit().join();
    }
  }
}
