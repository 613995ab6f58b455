package dev.sherd.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** SQLite databases, as files in a temporary directory. */
final class SqliteFiles implements Host {
  @Override
  public boolean isAvailable() {
    return true;
  }

  @Override
  public Databases create(int count) throws IOException {
    return create("shard", count);
  }

  @Override
  public Databases create(String prefix, int count) throws IOException {
    Path directory = Scratch.directory().toRealPath();
    return new Databases(
        "sqlite:" + directory.resolve(prefix + "#.db"), count, () -> remove(directory));
  }

  private static void remove(Path directory) throws IOException, InterruptedException {
    try {
      Await.untilPasses(
          () ->
              assertThat(openFiles())
                  .as("files left open")
                  .noneMatch(file -> file.startsWith(directory)));
    } finally {
      Scratch.delete(directory);
    }
  }

  /** This process's, where the system lists them as Linux does. */
  private static List<Path> openFiles() {
    List<Path> files = new ArrayList<>();
    for (File descriptor :
        Stream.ofNullable(new File("/proc/self/fd").listFiles()).flatMap(Stream::of).toList()) {
      try {
        files.add(Files.readSymbolicLink(descriptor.toPath()));
      } catch (IOException expected) {
        // It has been closed since the listing.
      }
    }
    return files;
  }
}
