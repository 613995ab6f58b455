package dev.sherd.internal.backend.sqlite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backups;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Programs;
import dev.sherd.internal.sql.SqlState;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** Copies by SQLite's online backup, from the snapshot of a transaction that stays open. */
record SqliteBackups(Locator files) implements Backups {
  /** Finds the file of a shard, or that of the counters. */
  @FunctionalInterface
  interface Locator {
    Path of(int shard) throws SQLException;
  }

  @Override
  public String suffix() {
    return ".db";
  }

  @Override
  public Dump start(Connection connection, int shard, Path file, Programs programs)
      throws SQLException {
    // The driver's command has no way to escape a quote.
    String quote = file.toString().contains("'") ? "\"" : "'";
    if (file.toString().contains(quote)) {
      throw SqlState.BAD_VALUE.error(
          "The folder's name has both kinds of quotation mark. Choose another.");
    }
    Jdbc.list(connection, row -> true, "SELECT count(*) FROM sqlite_master");
    return new Dump() {
      @Override
      public void finish() throws SQLException {
        try (Statement statement = connection.createStatement()) {
          statement.executeUpdate("backup to " + quote + file + quote);
        }
      }

      @Override
      public void close() {}
    };
  }

  @Override
  public void load(Jdbc.Runner borrowing, int shard, Path file, Programs programs)
      throws SQLException {
    Path target = files.of(shard);
    try {
      Files.createDirectories(requireNonNull(target.getParent()));
      // A log that a deleted file has left would be applied to the copy.
      for (String suffix : List.of("-wal", "-shm", "-journal")) {
        Files.deleteIfExists(Path.of(target + suffix));
      }
      Path partial =
          Files.copy(file, Path.of(target + "-restoring"), StandardCopyOption.REPLACE_EXISTING);
      try (FileChannel channel = FileChannel.open(partial, StandardOpenOption.WRITE)) {
        channel.force(true);
      }
      Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw SqlState.NOT_READY.error("Cannot write " + target + ": " + e, e);
    }
  }
}
