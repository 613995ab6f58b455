package dev.sherd.internal.backend;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a logical connection offers to an interface of the backend's own driver. */
public interface ApiHost {
  /** What a call does to the physical connection that it is given. */
  enum Use {
    /** It only asks something that any connection would answer alike. */
    ASKS,
    /** It depends on that very connection, which is then kept. */
    PINS,
    /** It writes, as a part of the transaction. */
    WRITES
  }

  /** Rows on their way into a table, which all arrive or none. */
  interface Load {
    /** Takes one row, as a text or null for each column. */
    void add(@Nullable String[] row) throws SQLException;

    /** Returns how many rows there were. */
    long finish() throws SQLException;

    void cancel() throws SQLException;
  }

  /** The logical connection. */
  Connection connection();

  <T extends @Nullable Object> T onShardZero(Use use, Call<T> work) throws SQLException;

  /** Work on a physical connection. */
  @FunctionalInterface
  interface Call<T extends @Nullable Object> {
    T on(Connection physical) throws SQLException;
  }

  void configure(Setting setting) throws SQLException;

  /** The columns that {@code *} shows and an INSERT can fill. */
  List<String> storedColumns(List<String> table) throws SQLException;

  Load load(List<String> table, List<String> columns) throws SQLException;
}
