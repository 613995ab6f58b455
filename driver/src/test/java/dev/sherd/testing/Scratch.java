package dev.sherd.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** Temporary directories, in memory where the system offers that, so that fsync costs nothing. */
final class Scratch {
  private static final Path MEMORY = Path.of("/dev/shm");
  private static final long ROOM_NEEDED = 4L << 30;

  private Scratch() {}

  static Path directory() throws IOException {
    return Files.isWritable(MEMORY) && Files.getFileStore(MEMORY).getUsableSpace() > ROOM_NEEDED
        ? Files.createTempDirectory(MEMORY, "sherd-test")
        : Files.createTempDirectory("sherd-test");
  }

  static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> paths = Files.walk(from)) {
      for (Path path : paths.toList()) {
        Files.copy(path, to.resolve(from.relativize(path)));
      }
    }
  }

  static void delete(Path directory) throws IOException {
    try (Stream<Path> paths = Files.walk(directory)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(path);
      }
    }
  }
}
