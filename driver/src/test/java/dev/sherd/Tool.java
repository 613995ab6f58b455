package dev.sherd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;

/** Runs {@link SherdTool} in this JVM. */
final class Tool {
  private Tool() {}

  /** Asserts the exit status, and returns all that was printed. */
  static String run(int status, Object... arguments) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    PrintStream out = new PrintStream(bytes, true, UTF_8);
    int actual = SherdTool.run(Stream.of(arguments).map(Object::toString).toList(), out, out);
    assertThat(actual).as(bytes.toString(UTF_8)).isEqualTo(status);
    return bytes.toString(UTF_8);
  }

  /** As {@link #run}, with the programs that belong to the backend's server. */
  static String run(Backend backend, int status, Object... arguments) {
    Stream<String> bin =
        Stream.ofNullable(
                System.getProperty(
                    "sherd.test." + backend.name().toLowerCase(Locale.ROOT) + ".home"))
            .map(home -> "--bin=" + Path.of(home, "bin"));
    return run(status, Stream.concat(Stream.of(arguments), bin).toArray());
  }
}
