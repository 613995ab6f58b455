package dev.sherd.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.sql.SqlState;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads the file that {@code sherd.rules} names. */
public final class RulesFile {
  private static final String CLASSPATH = "classpath:";
  private static final String FILE = "file:";
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  private RulesFile() {}

  /** The UTF-8 text at a {@code classpath:} location, a {@code file:} location or a path. */
  public static String read(String location) throws SQLException {
    try {
      byte[] bytes =
          location.startsWith(CLASSPATH)
              ? readResource(location)
              : Files.readAllBytes(path(location));
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
    } catch (CharacterCodingException e) {
      throw error(location, "is not UTF-8 text. Save it as UTF-8.", e);
    } catch (NoSuchFileException e) {
      throw error(
          location,
          "does not exist. Correct the path; a relative one starts at "
              + Path.of("").toAbsolutePath()
              + ".",
          null);
    } catch (IOException | IllegalArgumentException e) {
      throw error(location, "cannot be read. Name a readable file.", e);
    }
  }

  private static Path path(String location) {
    if (location.startsWith(FILE + "//")) {
      return Path.of(URI.create(location.replace(" ", "%20")));
    }
    return Path.of(location.startsWith(FILE) ? location.substring(FILE.length()) : location);
  }

  private static byte[] readResource(String location) throws IOException, SQLException {
    String name = location.substring(CLASSPATH.length()).replaceFirst("^/", "");
    // In a container the application's resources are visible only to the thread's loader.
    for (ClassLoader loader :
        Arrays.asList(
            Thread.currentThread().getContextClassLoader(), RulesFile.class.getClassLoader())) {
      try (InputStream in =
          loader == null || name.isEmpty() ? null : loader.getResourceAsStream(name)) {
        if (in != null) {
          return in.readAllBytes();
        }
      }
    }
    throw error(location, "is not on the class path. Add it there, or give a file path.", null);
  }

  private static SQLException error(String location, String problem, @Nullable Throwable cause) {
    return SqlState.CANNOT_CONNECT.error(
        "The rules file '" + Secrets.maskInline(location) + "' (sherd.rules) " + problem, cause);
  }
}
