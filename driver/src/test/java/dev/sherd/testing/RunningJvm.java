package dev.sherd.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** Another JVM, talked to line by line. Closing it is {@code kill -9}. */
public final class RunningJvm implements AutoCloseable {
  private final Path errors = Files.createTempFile("sherd-test", ".log");
  private final Process process;
  private final BufferedReader output;
  private final Writer input;

  RunningJvm(List<String> command) throws IOException {
    process = new ProcessBuilder(command).redirectError(errors.toFile()).start();
    output = process.inputReader(UTF_8);
    input = process.outputWriter(UTF_8);
    // A test that hangs in a read never gets to close it.
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
  }

  public void send(String line) throws IOException {
    input.write(line + "\n");
    input.flush();
  }

  /** The next line that it prints. Fails with its error output if it has ended. */
  public String receive() throws IOException {
    String line = output.readLine();
    if (line == null) {
      throw new AssertionError("The other JVM ended:\n" + Files.readString(errors));
    }
    return line;
  }

  /** Hands on each further line that it prints, until it ends. */
  public void forEachLine(Consumer<String> action) throws IOException {
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      action.accept(line);
    }
  }

  /** Sends {@code kill -9}, and leaves what it has printed to be read. */
  public void kill() throws IOException {
    assertThat(process.isAlive()).as("alive until killed:%n%s", Files.readString(errors)).isTrue();
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  public String ask(String line) throws IOException {
    send(line);
    return receive();
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    Files.deleteIfExists(errors);
  }

  /** Stops it with SIGSTOP, until the result is closed. */
  public AutoCloseable pause() throws Exception {
    signal("STOP");
    return () -> signal("CONT");
  }

  private void signal(String name) throws Exception {
    new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start().waitFor();
  }
}
