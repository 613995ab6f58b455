package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Runs a class in a JVM of its own. */
public final class Jvm {
  static final Path JAVA =
      Path.of(
          System.getProperty("sherd.test.java.home", System.getProperty("java.home")),
          "bin",
          "java");

  private Jvm() {}

  /** Runs a test class's main method. Asserts that it succeeds, and returns the lines it prints. */
  public static List<String> run(List<String> options, Class<?> main, String... arguments)
      throws Exception {
    ClassArchive archive = ClassArchive.get();
    return run(archive.classPath(), archive.options(options), main, arguments);
  }

  public static List<String> run(
      String classPath, List<String> options, Class<?> main, String... arguments) throws Exception {
    List<String> command = command(classPath, options, main, arguments);
    Path log = Files.createTempFile("sherd-test", ".log");
    Process process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      int status = process.waitFor();
      List<String> output = Files.readAllLines(log);
      assertThat(status).as("exit status after:%n%s", String.join("\n", output)).isZero();
      return output;
    } finally {
      process.destroyForcibly();
      Files.delete(log);
    }
  }

  /** Starts a test class's main method, to be talked to and killed. */
  public static RunningJvm start(Class<?> main, String... arguments) throws IOException {
    ClassArchive archive = ClassArchive.get();
    return start(archive.classPath(), archive.options(List.of()), main, arguments);
  }

  public static RunningJvm start(
      String classPath, List<String> options, Class<?> main, String... arguments)
      throws IOException {
    return new RunningJvm(command(classPath, options, main, arguments));
  }

  private static List<String> command(
      String classPath, List<String> options, Class<?> main, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                JAVA.toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                classPath));
    command.addAll(options);
    command.add(main.getName());
    command.addAll(List.of(arguments));
    return command;
  }

  /** The class path entries that hold the given classes. */
  public static String classPathOf(Class<?>... classes) throws URISyntaxException {
    StringJoiner path = new StringJoiner(File.pathSeparator);
    for (Class<?> type : classes) {
      path.add(
          Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString());
    }
    return path.toString();
  }
}
