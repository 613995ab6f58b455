package dev.sherd.internal.result;

import dev.sherd.internal.sql.SqlState;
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
import java.sql.ResultSetMetaData;
import java.sql.RowId;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Statement;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.Calendar;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** The holder of a {@link ValuesCursor}: reads Java objects through JDBC's getters. */
final class ValuesResultSet extends ReadOnlyResultSet {
  private final ResultSetMetaData metaData;
  private final Iterator<@Nullable Object[]> rows;
  private @Nullable Object @Nullable [] current;
  private int rowsRead;
  private boolean wasNull;
  private boolean closed;

  ValuesResultSet(ResultSetMetaData metaData, Iterator<@Nullable Object[]> rows) {
    super(0);
    this.metaData = metaData;
    this.rows = rows;
  }

  void advance() {
    current = null;
    if (rows.hasNext()) {
      current = rows.next();
      rowsRead++;
    }
  }

  private <T> T valueOr(int column, Class<T> type, T ifNull) throws SQLException {
    T value = getObject(column, type);
    return value == null ? ifNull : value;
  }

  /** A value with no zone of its own is a wall time in the calendar's zone. */
  private @Nullable Timestamp moment(int column, @Nullable Calendar calendar) throws SQLException {
    Object value = getObject(column);
    if (value == null
        || calendar == null
        || value instanceof Timestamp
        || value instanceof Instant
        || value instanceof OffsetDateTime) {
      return getTimestamp(column);
    }
    return Timestamp.from(
        Conversions.convert(value, LocalDateTime.class, column)
            .atZone(calendar.getTimeZone().toZoneId())
            .toInstant());
  }

  private static long epochMillis(LocalDateTime wallTime, @Nullable Calendar calendar) {
    ZoneId zone = calendar == null ? ZoneId.systemDefault() : calendar.getTimeZone().toZoneId();
    return wallTime.atZone(zone).toInstant().toEpochMilli();
  }

  @Override
  public boolean next() throws SQLException {
    checkOpen();
    advance();
    return current != null;
  }

  @Override
  public void close() {
    closed = true;
    current = null;
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  @Override
  public ResultSetMetaData getMetaData() throws SQLException {
    checkOpen();
    return metaData;
  }

  @Override
  public @Nullable Statement getStatement() throws SQLException {
    checkOpen();
    return null;
  }

  @Override
  public boolean wasNull() throws SQLException {
    checkOpen();
    return wasNull;
  }

  @Override
  public int getRow() throws SQLException {
    checkOpen();
    return current == null ? 0 : rowsRead;
  }

  @Override
  public boolean isBeforeFirst() throws SQLException {
    checkOpen();
    return rowsRead == 0 && rows.hasNext();
  }

  @Override
  public boolean isFirst() throws SQLException {
    checkOpen();
    return getRow() == 1;
  }

  @Override
  public boolean isAfterLast() throws SQLException {
    checkOpen();
    return rowsRead > 0 && current == null;
  }

  @Override
  public <T> @Nullable T getObject(int column, Class<T> type) throws SQLException {
    if (current == null) {
      throw notOnRow();
    }
    if (type == null) {
      throw SqlState.BAD_VALUE.error("getObject needs a class, not null.");
    }
    Object value = current[ColumnsMetaData.checkIndex(column, current.length) - 1];
    wasNull = value == null;
    return value == null ? null : Conversions.convert(value, type, column);
  }

  @Override
  public @Nullable Object getObject(int column) throws SQLException {
    return getObject(column, Object.class);
  }

  @Override
  public boolean getBoolean(int column) throws SQLException {
    return valueOr(column, Boolean.class, false);
  }

  @Override
  public byte getByte(int column) throws SQLException {
    return valueOr(column, Byte.class, (byte) 0);
  }

  @Override
  public short getShort(int column) throws SQLException {
    return valueOr(column, Short.class, (short) 0);
  }

  @Override
  public int getInt(int column) throws SQLException {
    return valueOr(column, Integer.class, 0);
  }

  @Override
  public long getLong(int column) throws SQLException {
    return valueOr(column, Long.class, 0L);
  }

  @Override
  public float getFloat(int column) throws SQLException {
    return valueOr(column, Float.class, 0f);
  }

  @Override
  public double getDouble(int column) throws SQLException {
    return valueOr(column, Double.class, 0d);
  }

  @Override
  public @Nullable String getString(int column) throws SQLException {
    return getObject(column, String.class);
  }

  @Override
  public @Nullable String getNString(int column) throws SQLException {
    return getObject(column, String.class);
  }

  @Override
  public @Nullable BigDecimal getBigDecimal(int column) throws SQLException {
    return getObject(column, BigDecimal.class);
  }

  @Override
  public byte @Nullable [] getBytes(int column) throws SQLException {
    return getObject(column, byte[].class);
  }

  @Override
  public @Nullable Date getDate(int column) throws SQLException {
    return getObject(column, Date.class);
  }

  @Override
  public @Nullable Date getDate(int column, @Nullable Calendar calendar) throws SQLException {
    LocalDate date = getObject(column, LocalDate.class);
    return date == null ? null : new Date(epochMillis(date.atStartOfDay(), calendar));
  }

  @Override
  public @Nullable Time getTime(int column) throws SQLException {
    return getObject(column, Time.class);
  }

  @Override
  public @Nullable Time getTime(int column, @Nullable Calendar calendar) throws SQLException {
    LocalTime time = getObject(column, LocalTime.class);
    return time == null ? null : new Time(epochMillis(time.atDate(LocalDate.EPOCH), calendar));
  }

  @Override
  public @Nullable Timestamp getTimestamp(int column) throws SQLException {
    return getObject(column, Timestamp.class);
  }

  @Override
  public @Nullable Timestamp getTimestamp(int column, @Nullable Calendar calendar)
      throws SQLException {
    return moment(column, calendar);
  }

  @Override
  public @Nullable InputStream getAsciiStream(int column) throws SQLException {
    return getBinaryStream(column);
  }

  @Override
  public @Nullable InputStream getBinaryStream(int column) throws SQLException {
    byte[] bytes = getBytes(column);
    return bytes == null ? null : new ByteArrayInputStream(bytes);
  }

  @Override
  public @Nullable Reader getCharacterStream(int column) throws SQLException {
    String text = getString(column);
    return text == null ? null : new StringReader(text);
  }

  @Override
  public @Nullable Reader getNCharacterStream(int column) throws SQLException {
    return getCharacterStream(column);
  }

  @Override
  public @Nullable Ref getRef(int column) throws SQLException {
    return getObject(column, Ref.class);
  }

  @Override
  public @Nullable Blob getBlob(int column) throws SQLException {
    return getObject(column, Blob.class);
  }

  @Override
  public @Nullable Clob getClob(int column) throws SQLException {
    return getObject(column, Clob.class);
  }

  @Override
  public @Nullable NClob getNClob(int column) throws SQLException {
    return getObject(column, NClob.class);
  }

  @Override
  public @Nullable Array getArray(int column) throws SQLException {
    return getObject(column, Array.class);
  }

  @Override
  public @Nullable URL getURL(int column) throws SQLException {
    return getObject(column, URL.class);
  }

  @Override
  public @Nullable RowId getRowId(int column) throws SQLException {
    return getObject(column, RowId.class);
  }

  @Override
  public @Nullable SQLXML getSQLXML(int column) throws SQLException {
    return getObject(column, SQLXML.class);
  }
}
