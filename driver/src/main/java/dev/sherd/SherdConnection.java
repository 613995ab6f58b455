package dev.sherd;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.function.LongConsumer;

/**
 * A connection to a whole cluster. Get it with {@code connection.unwrap(SherdConnection.class)},
 * which also works through a pool.
 *
 * <p>Threads that share it wait for each other's calls. Only {@link Connection#abort} and {@link
 * java.sql.Statement#cancel} act while another call is running.
 */
public interface SherdConnection extends Connection {
  /**
   * Returns the number of shards in the cluster.
   *
   * @throws SQLException if the connection is closed
   */
  int shardCount() throws SQLException;

  /**
   * Takes the next value of a sequence. Unlike a query with {@code nextval}, it brings no shard
   * into the transaction.
   *
   * @param sequence as SQL would name it
   * @throws SQLException if there is no such sequence of Sherd's, or it has run out
   */
  long nextValue(String sequence) throws SQLException;

  /**
   * Takes a key from a COLOCATED sequence that falls in the same bucket as a value. A row with both
   * then lies on one shard with its key's index entry, or with its parent.
   *
   * @param table as SQL would name it, like the sequence and the column
   * @param column the table's column that holds the value, such as a tenant's or a parent's id
   * @throws SQLException if one of them does not exist, or the sequence is of another kind
   */
  default long nextColocated(String sequence, String table, String column, Object value)
      throws SQLException {
    throw new SQLFeatureNotSupportedException("This connection gives no colocated keys.");
  }

  /**
   * Copies the rows of a query on another database, of any kind, into a table. Each is read back
   * and compared before it is committed. After a failure or a crash, call it again: rows that are
   * there already are compared and left alone. New keys will not collide with the imported ones.
   *
   * <p>This connection must be in auto-commit mode. If the query does not give the table's primary
   * key, the table must be empty, and all rows come in one transaction.
   *
   * @param query its labels name columns of the table
   * @param table as SQL would name it
   * @param progress is told, now and then, how many rows have been done
   * @return how many rows the query gave
   * @throws SQLException with SQLState 23505 if the table has another row under one of the keys,
   *     and 22023 if it would store a value otherwise than it was given
   */
  long importRows(Connection source, String query, String table, LongConsumer progress)
      throws SQLException;

  /**
   * As {@link #importRows}, but a row that differs gets the source's values. It catches up with a
   * source that was in use during an earlier import. It deletes nothing.
   */
  long refreshRows(Connection source, String query, String table, LongConsumer progress)
      throws SQLException;
}
