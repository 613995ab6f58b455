package dev.sherd.testing;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Directories that one test JVM makes, and the build's other forks and modules reuse. */
final class BuildCache {
  private static final Path ROOT =
      Path.of(System.getProperty("sherd.test.cache", "target/test-cache")).toAbsolutePath();

  private BuildCache() {}

  /** Writes an entry's files into an empty directory. */
  interface Filler {
    void fill(Path directory) throws Exception;
  }

  /** Returns an entry's directory, which is filled first if it was made from other inputs. */
  static synchronized Path get(String name, List<String> inputs, Filler filler) throws Exception {
    Path directory = Files.createDirectories(ROOT).resolve(name);
    Path record = ROOT.resolve(name + ".inputs");
    try (FileChannel lock = FileChannel.open(ROOT.resolve(name + ".lock"), CREATE, WRITE)) {
      lock.lock();
      if (!Files.exists(record) || !Files.readAllLines(record).equals(inputs)) {
        Files.deleteIfExists(record);
        if (Files.exists(directory)) {
          Scratch.delete(directory);
        }
        filler.fill(Files.createDirectory(directory));
        Files.write(record, inputs);
      }
    }
    return directory;
  }

  /** An input that changes when the file does. */
  static String version(Path file) throws IOException {
    return file.toRealPath() + " " + Files.size(file) + " " + Files.getLastModifiedTime(file);
  }
}
