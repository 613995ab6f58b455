package dev.sherd.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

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

  public String ask(String line) throws IOException {
    send(line);
    return receive();
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    Files.deleteIfExists(errors);
  }
}
