package dev.sherd.internal.jdbc;

import dev.sherd.internal.concurrent.TimeLimits;
import dev.sherd.internal.query.cursor.ScrollingCursor;
import dev.sherd.internal.result.ColumnsMetaData;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ReadOnlyResultSet;
import dev.sherd.internal.session.Session;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.math.BigDecimal;
import java.net.URL;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.NClob;
import java.sql.Ref;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.RowId;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Statement;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.Arrays;
import java.util.Calendar;
import org.jspecify.annotations.Nullable;

/** The ResultSet that applications see. Each getter goes straight to the value's holder. */
sealed class CursorResultSet extends ReadOnlyResultSet permits ScrollableResultSet {
  private enum Position {
    BEFORE_FIRST,
    /** Still before the first row, but the cursor has moved to it to see that there is one. */
    PEEKED,
    ON_ROW,
    EXHAUSTED,
    CLOSED
  }

  private final Cursor cursor;
  private final @Nullable LogicalStatement statement;
  private final long maxRows;
  private final int maxFieldSize;
  private Position position = Position.BEFORE_FIRST;
  private long rowsRead;
  private int width;
  private @Nullable ResultSet lastHolder;
  private @Nullable ResultSetMetaData metaData;

  CursorResultSet(
      Cursor cursor, @Nullable LogicalStatement statement, long maxRows, int maxFieldSize) {
    super(statement == null ? 0 : statement.control.fetchSize());
    this.cursor = cursor;
    this.statement = statement;
    this.maxRows = maxRows == 0 ? Long.MAX_VALUE : maxRows;
    this.maxFieldSize = maxFieldSize;
  }

  static CursorResultSet ofQuery(Cursor cursor, LogicalStatement statement) throws SQLException {
    if (statement.control.scrolls()) {
      return new ScrollableResultSet(
          statement.connection.lock.call(() -> ScrollingCursor.of(cursor, statement.control)),
          statement);
    }
    return new CursorResultSet(
        cursor, statement, statement.control.maxRows(), statement.maxFieldSize());
  }

  /** The statement's limits are for queries: no key may be cut off. */
  static CursorResultSet ofKeys(Cursor cursor, LogicalStatement statement) {
    return new CursorResultSet(cursor, statement, 0, 0);
  }

  static CursorResultSet ofMetaData(Cursor cursor) {
    return new CursorResultSet(cursor, null, 0, 0);
  }

  @Override
  public boolean next() throws SQLException {
    checkOpen();
    lastHolder = null;
    if (position == Position.EXHAUSTED || (position != Position.PEEKED && !fetch())) {
      return false;
    }
    position = Position.ON_ROW;
    rowsRead++;
    return true;
  }

  /** For a subclass that has moved the cursor itself. Returns its argument. */
  final boolean moved(boolean onRow) throws SQLException {
    lastHolder = null;
    width = cursor.width();
    position = onRow ? Position.ON_ROW : Position.EXHAUSTED;
    return onRow;
  }

  private boolean fetch() throws SQLException {
    TimeLimits earlier = enter();
    try {
      if (rowsRead < maxRows && cursor.next()) {
        if (rowsRead == 0) {
          width = cursor.width();
        }
        return true;
      }
      position = Position.EXHAUSTED;
      return false;
    } catch (SQLException | RuntimeException failure) {
      // If next() returned false from now on, a partial result would look complete.
      Closing.after(failure, this::discard);
      throw failure;
    } finally {
      exit(earlier);
    }
  }

  /**
   * A cursor may use the session as it moves or closes. That of metadata has its rows in memory.
   */
  private @Nullable TimeLimits enter() {
    return statement == null ? null : statement.connection.lock.enter();
  }

  private void exit(@Nullable TimeLimits earlier) {
    if (statement != null) {
      statement.connection.lock.exit(earlier);
    }
  }

  /**
   * A large object is read through the physical connection of its row, even after this is closed.
   */
  private <T> @Nullable T keepingConnection(@Nullable T value) throws SQLException {
    if (statement != null && (value instanceof Blob || value instanceof Clob)) {
      statement.connection.tell(Session::pinLargeObjects);
    }
    return value;
  }

  private ResultSet holder(int column) throws SQLException {
    if (position != Position.ON_ROW) {
      throw notOnRow();
    }
    ResultSet holder = cursor.holder(ColumnsMetaData.checkIndex(column, width));
    lastHolder = holder;
    return holder;
  }

  @Override
  public int findColumn(String label) throws SQLException {
    checkOpen();
    int column = cursor.findColumn(label);
    return column > 0 ? column : super.findColumn(label);
  }

  @Override
  public boolean wasNull() throws SQLException {
    checkOpen();
    return lastHolder != null && lastHolder.wasNull();
  }

  @Override
  public ResultSetMetaData getMetaData() throws SQLException {
    checkOpen();
    if (metaData == null) {
      metaData = cursor.metaData();
    }
    return metaData;
  }

  @Override
  public boolean isBeforeFirst() throws SQLException {
    checkOpen();
    // JDBC wants false for a result with no rows.
    if (position == Position.BEFORE_FIRST && fetch()) {
      position = Position.PEEKED;
    }
    return position == Position.PEEKED;
  }

  @Override
  public boolean isClosed() {
    return position == Position.CLOSED || (statement != null && statement.isClosed());
  }

  @Override
  public void close() throws SQLException {
    if (position != Position.CLOSED) {
      discard();
      if (statement != null) {
        statement.resultSetClosed();
      }
    }
  }

  /** Closes this on the statement's behalf, which does not count for closeOnCompletion. */
  void discard() throws SQLException {
    boolean cursorOpen = position != Position.CLOSED;
    position = Position.CLOSED;
    lastHolder = null;
    if (cursorOpen) {
      TimeLimits earlier = enter();
      try {
        cursor.close();
      } finally {
        exit(earlier);
      }
    }
  }

  private static @Nullable InputStream streamOf(byte @Nullable [] bytes) {
    return bytes == null ? null : new ByteArrayInputStream(bytes);
  }

  private static @Nullable Reader readerOf(@Nullable String text) {
    return text == null ? null : new StringReader(text);
  }

  /** JDBC applies the maximum field size to text and binary columns only. */
  private boolean isLimited(int column) throws SQLException {
    if (maxFieldSize == 0) {
      return false;
    }
    return switch (getMetaData().getColumnType(column)) {
      case Types.CHAR,
          Types.VARCHAR,
          Types.LONGVARCHAR,
          Types.NCHAR,
          Types.NVARCHAR,
          Types.LONGNVARCHAR,
          Types.BINARY,
          Types.VARBINARY,
          Types.LONGVARBINARY ->
          true;
      default -> false;
    };
  }

  private <T> @Nullable T limit(int column, @Nullable T value, Class<T> type) throws SQLException {
    if (!isLimited(column)) {
      return value;
    }
    if (value instanceof String text && text.length() > maxFieldSize) {
      boolean splitsPair = Character.isHighSurrogate(text.charAt(maxFieldSize - 1));
      return type.cast(text.substring(0, splitsPair ? maxFieldSize - 1 : maxFieldSize));
    }
    if (value instanceof byte[] bytes && bytes.length > maxFieldSize) {
      return type.cast(Arrays.copyOf(bytes, maxFieldSize));
    }
    return value;
  }

  @Override
  public @Nullable Statement getStatement() throws SQLException {
    checkOpen();
    return statement;
  }

  @Override
  public int getRow() throws SQLException {
    checkOpen();
    return position == Position.ON_ROW ? (int) Math.min(rowsRead, Integer.MAX_VALUE) : 0;
  }

  @Override
  public boolean isFirst() throws SQLException {
    checkOpen();
    return position == Position.ON_ROW && rowsRead == 1;
  }

  @Override
  public boolean isAfterLast() throws SQLException {
    checkOpen();
    return position == Position.EXHAUSTED && rowsRead > 0;
  }

  @Override
  public boolean getBoolean(int column) throws SQLException {
    return holder(column).getBoolean(column);
  }

  @Override
  public byte getByte(int column) throws SQLException {
    return holder(column).getByte(column);
  }

  @Override
  public short getShort(int column) throws SQLException {
    return holder(column).getShort(column);
  }

  @Override
  public int getInt(int column) throws SQLException {
    return holder(column).getInt(column);
  }

  @Override
  public long getLong(int column) throws SQLException {
    return holder(column).getLong(column);
  }

  @Override
  public float getFloat(int column) throws SQLException {
    return holder(column).getFloat(column);
  }

  @Override
  public double getDouble(int column) throws SQLException {
    return holder(column).getDouble(column);
  }

  @Override
  public @Nullable String getString(int column) throws SQLException {
    return limit(column, holder(column).getString(column), String.class);
  }

  @Override
  public @Nullable String getNString(int column) throws SQLException {
    return limit(column, holder(column).getNString(column), String.class);
  }

  @Override
  public @Nullable BigDecimal getBigDecimal(int column) throws SQLException {
    return holder(column).getBigDecimal(column);
  }

  @Override
  public byte @Nullable [] getBytes(int column) throws SQLException {
    return limit(column, holder(column).getBytes(column), byte[].class);
  }

  @Override
  public @Nullable Date getDate(int column) throws SQLException {
    return holder(column).getDate(column);
  }

  @Override
  public @Nullable Date getDate(int column, Calendar calendar) throws SQLException {
    return holder(column).getDate(column, calendar);
  }

  @Override
  public @Nullable Time getTime(int column) throws SQLException {
    return holder(column).getTime(column);
  }

  @Override
  public @Nullable Time getTime(int column, Calendar calendar) throws SQLException {
    return holder(column).getTime(column, calendar);
  }

  @Override
  public @Nullable Timestamp getTimestamp(int column) throws SQLException {
    return holder(column).getTimestamp(column);
  }

  @Override
  public @Nullable Timestamp getTimestamp(int column, Calendar calendar) throws SQLException {
    return holder(column).getTimestamp(column, calendar);
  }

  @Override
  public @Nullable Object getObject(int column) throws SQLException {
    return limit(column, holder(column).getObject(column), Object.class);
  }

  @Override
  public <T> @Nullable T getObject(int column, Class<T> type) throws SQLException {
    return keepingConnection(limit(column, holder(column).getObject(column, type), type));
  }

  @Override
  public @Nullable InputStream getAsciiStream(int column) throws SQLException {
    return isLimited(column) ? streamOf(getBytes(column)) : holder(column).getAsciiStream(column);
  }

  @Override
  public @Nullable InputStream getBinaryStream(int column) throws SQLException {
    return isLimited(column) ? streamOf(getBytes(column)) : holder(column).getBinaryStream(column);
  }

  @Override
  public @Nullable Reader getCharacterStream(int column) throws SQLException {
    return isLimited(column)
        ? readerOf(getString(column))
        : holder(column).getCharacterStream(column);
  }

  @Override
  public @Nullable Reader getNCharacterStream(int column) throws SQLException {
    return isLimited(column)
        ? readerOf(getString(column))
        : holder(column).getNCharacterStream(column);
  }

  @Override
  public @Nullable Ref getRef(int column) throws SQLException {
    return holder(column).getRef(column);
  }

  @Override
  public @Nullable Blob getBlob(int column) throws SQLException {
    return keepingConnection(holder(column).getBlob(column));
  }

  @Override
  public @Nullable Clob getClob(int column) throws SQLException {
    return keepingConnection(holder(column).getClob(column));
  }

  @Override
  public @Nullable NClob getNClob(int column) throws SQLException {
    return holder(column).getNClob(column);
  }

  @Override
  public @Nullable Array getArray(int column) throws SQLException {
    return holder(column).getArray(column);
  }

  @Override
  public @Nullable URL getURL(int column) throws SQLException {
    return holder(column).getURL(column);
  }

  @Override
  public @Nullable RowId getRowId(int column) throws SQLException {
    return holder(column).getRowId(column);
  }

  @Override
  public @Nullable SQLXML getSQLXML(int column) throws SQLException {
    return holder(column).getSQLXML(column);
  }
}
