package dev.sherd.testing;

import java.io.IOException;
import java.nio.file.Path;

/** SQLite databases, as files in a temporary directory. */
final class SqliteFiles implements Host {
  @Override
  public boolean isAvailable() {
    return true;
  }

  @Override
  public Databases create(int count) throws IOException {
    Path directory = Scratch.directory();
    return new Databases(
        "sqlite:" + directory.resolve("shard#.db"), count, () -> Scratch.delete(directory));
  }
}
