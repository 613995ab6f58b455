package dev.sherd.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A folder for SQLite databases and other files, removed on close. */
public final class TempFolder implements AutoCloseable {
  private final Path path;

  public TempFolder() throws IOException {
    path = Files.createTempDirectory("sherd-benchmark");
  }

  public Path path() {
    return path;
  }

  public String clusterUrl(int shards) {
    return "jdbc:sherd:sqlite:" + path.resolve("shard") + "{0.." + (shards - 1) + "}.db";
  }

  public String plainUrl() {
    return "jdbc:sqlite:" + path.resolve("plain.db") + "?journal_mode=WAL";
  }

  @Override
  public void close() throws IOException {
    try (Stream<Path> files = Files.walk(path)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    }
  }
}
