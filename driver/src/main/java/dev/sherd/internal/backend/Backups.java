package dev.sherd.internal.backend;

import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;

/** A backend's own means of copying a database that is in use, and of loading the copy. */
public interface Backups {
  /** In place of a shard, for the side database that has the key counters. */
  int COUNTERS = -1;

  /** A copy whose contents are fixed, and that is still being written. */
  interface Dump extends AutoCloseable {
    /** Waits until the file is complete. */
    void finish() throws SQLException;

    /** Stops a copy that has not finished. */
    @Override
    void close();
  }

  /** The end of a dump's file name. */
  String suffix();

  /** Fails if the programs that make dumps are missing, or cannot work through this connection. */
  default void requireUsable(Connection connection, Programs programs) throws SQLException {}

  /** What a database must share with the one that a dump was made of, as one text. */
  default String textRules(Connection connection) throws SQLException {
    return "";
  }

  /** Tells DDL that a backup is running. The connection stays in its transaction meanwhile. */
  default Undo announce(Connection connection) throws SQLException {
    return Undo.NOTHING;
  }

  /** Whether a backup has been announced. Ask under the schema lock. */
  default boolean isRunning(Connection connection) throws SQLException {
    return false;
  }

  /** A dump could fail or miss rows, if a table were dropped, emptied or rewritten under it. */
  default void requireNone(Connection connection) throws SQLException {
    if (isRunning(connection)) {
      throw new Failure(FailureKind.LOCK_TIMEOUT, Failure.OWN)
          .raise(
              "A backup of the cluster is running, so its schema cannot change. Try again when the backup has ended.",
              SqlState.NOT_READY.code(),
              0,
              null);
    }
  }

  /**
   * Returns as soon as the contents are fixed. The connection stays in its transaction until the
   * end.
   */
  Dump start(Connection connection, int shard, Path file, Programs programs) throws SQLException;

  /**
   * Fills an empty database. One that it leaves half filled cannot be opened.
   *
   * @param borrowing runs calls on that database
   */
  void load(Jdbc.Runner borrowing, int shard, Path file, Programs programs) throws SQLException;

  /** A text that only the connections to one server share. */
  default String serverOf(Connection connection) throws SQLException {
    throw noLog();
  }

  /**
   * Marks the present place in the server's log, where it has such marks, and returns that place.
   */
  default String markLog(Connection connection, String name) throws SQLException {
    throw noLog();
  }

  private static SQLException noLog() {
    return SqlState.REFUSED.error(
        "Files have no log to recover from. Take a backup with SherdTool.");
  }
}
