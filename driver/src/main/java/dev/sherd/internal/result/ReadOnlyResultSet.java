package dev.sherd.internal.result;

import dev.sherd.internal.sql.SqlState;
import java.io.InputStream;
import java.io.Reader;
import java.math.BigDecimal;
import java.math.RoundingMode;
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
import java.sql.SQLWarning;
import java.sql.SQLXML;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.Arrays;
import java.util.Calendar;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The bulk of a forward-only, read-only ResultSet. A subclass moves forward and reads by index. */
public abstract class ReadOnlyResultSet extends SelfWrapper implements ResultSet {
  private @Nullable Map<String, Integer> columnsByLabel;
  private String @Nullable [] labels;
  private int fetchSize;

  protected ReadOnlyResultSet(int fetchSize) {
    this.fetchSize = fetchSize;
  }

  protected final void checkOpen() throws SQLException {
    if (isClosed()) {
      throw SqlState.BAD_CURSOR_STATE.error("The result set is closed.");
    }
  }

  /** Why no value can be read now. */
  protected final SQLException notOnRow() throws SQLException {
    checkOpen();
    return SqlState.BAD_CURSOR_STATE.error(
        "The result set is not on a row. Read values only after next() has returned true.");
  }

  /** Ignores case; of several columns with one label, the first wins. */
  @Override
  public int findColumn(String label) throws SQLException {
    checkOpen();
    if (columnsByLabel == null) {
      columnsByLabel = new HashMap<>();
    }
    Integer column = columnsByLabel.get(label);
    if (column == null) {
      column = search(label);
      columnsByLabel.put(label, column);
    }
    return column;
  }

  private int search(String label) throws SQLException {
    if (labels == null) {
      ResultSetMetaData metaData = getMetaData();
      String[] all = new String[metaData.getColumnCount()];
      for (int i = 0; i < all.length; i++) {
        all[i] = metaData.getColumnLabel(i + 1);
      }
      labels = all;
    }
    for (int i = 0; i < labels.length; i++) {
      if (labels[i].equalsIgnoreCase(label)) {
        return i + 1;
      }
    }
    throw SqlState.UNKNOWN_COLUMN.error(
        "The result has no column '" + label + "'. It has " + Arrays.toString(labels) + ".");
  }

  @Override
  public int getType() throws SQLException {
    checkOpen();
    return TYPE_FORWARD_ONLY;
  }

  @Override
  public int getConcurrency() throws SQLException {
    checkOpen();
    return CONCUR_READ_ONLY;
  }

  @Override
  public int getHoldability() throws SQLException {
    checkOpen();
    return CLOSE_CURSORS_AT_COMMIT;
  }

  @Override
  public int getFetchDirection() throws SQLException {
    checkOpen();
    return FETCH_FORWARD;
  }

  @Override
  public int getFetchSize() throws SQLException {
    checkOpen();
    return fetchSize;
  }

  @Override
  public @Nullable SQLWarning getWarnings() throws SQLException {
    checkOpen();
    return null;
  }

  @Override
  public boolean rowUpdated() throws SQLException {
    checkOpen();
    return false;
  }

  @Override
  public boolean rowInserted() throws SQLException {
    checkOpen();
    return false;
  }

  @Override
  public boolean rowDeleted() throws SQLException {
    checkOpen();
    return false;
  }

  @Override
  public void clearWarnings() throws SQLException {
    checkOpen();
  }

  @Override
  public void setFetchDirection(int direction) throws SQLException {
    checkOpen();
    Unsupported.checkFetchDirection(direction);
  }

  @Override
  public void setFetchSize(int rows) throws SQLException {
    checkOpen();
    if (rows < 0) {
      throw SqlState.BAD_VALUE.error("The fetch size cannot be negative.");
    }
    fetchSize = rows;
  }

  @Override
  public String getCursorName() throws SQLException {
    throw Unsupported.feature("named cursors");
  }

  @Override
  @Deprecated
  public @Nullable BigDecimal getBigDecimal(int column, int scale) throws SQLException {
    BigDecimal value = getBigDecimal(column);
    return value == null ? null : value.setScale(scale, RoundingMode.HALF_UP);
  }

  @Override
  @Deprecated
  public InputStream getUnicodeStream(int column) throws SQLException {
    throw Unsupported.feature("getUnicodeStream. Use getCharacterStream");
  }

  @Override
  public @Nullable Object getObject(int column, Map<String, Class<?>> typeMap) throws SQLException {
    if (typeMap != null && !typeMap.isEmpty()) {
      throw Unsupported.feature("type maps");
    }
    return getObject(column);
  }

  @Override
  public boolean getBoolean(String label) throws SQLException {
    return getBoolean(findColumn(label));
  }

  @Override
  public byte getByte(String label) throws SQLException {
    return getByte(findColumn(label));
  }

  @Override
  public short getShort(String label) throws SQLException {
    return getShort(findColumn(label));
  }

  @Override
  public int getInt(String label) throws SQLException {
    return getInt(findColumn(label));
  }

  @Override
  public long getLong(String label) throws SQLException {
    return getLong(findColumn(label));
  }

  @Override
  public float getFloat(String label) throws SQLException {
    return getFloat(findColumn(label));
  }

  @Override
  public double getDouble(String label) throws SQLException {
    return getDouble(findColumn(label));
  }

  @Override
  public @Nullable String getString(String label) throws SQLException {
    return getString(findColumn(label));
  }

  @Override
  public @Nullable String getNString(String label) throws SQLException {
    return getNString(findColumn(label));
  }

  @Override
  public @Nullable BigDecimal getBigDecimal(String label) throws SQLException {
    return getBigDecimal(findColumn(label));
  }

  @Override
  public byte @Nullable [] getBytes(String label) throws SQLException {
    return getBytes(findColumn(label));
  }

  @Override
  public @Nullable Date getDate(String label) throws SQLException {
    return getDate(findColumn(label));
  }

  @Override
  public @Nullable Time getTime(String label) throws SQLException {
    return getTime(findColumn(label));
  }

  @Override
  public @Nullable Timestamp getTimestamp(String label) throws SQLException {
    return getTimestamp(findColumn(label));
  }

  @Override
  public @Nullable Object getObject(String label) throws SQLException {
    return getObject(findColumn(label));
  }

  @Override
  public @Nullable InputStream getAsciiStream(String label) throws SQLException {
    return getAsciiStream(findColumn(label));
  }

  @Override
  public @Nullable InputStream getBinaryStream(String label) throws SQLException {
    return getBinaryStream(findColumn(label));
  }

  @Override
  public @Nullable Reader getCharacterStream(String label) throws SQLException {
    return getCharacterStream(findColumn(label));
  }

  @Override
  public @Nullable Reader getNCharacterStream(String label) throws SQLException {
    return getNCharacterStream(findColumn(label));
  }

  @Override
  public @Nullable Ref getRef(String label) throws SQLException {
    return getRef(findColumn(label));
  }

  @Override
  public @Nullable Blob getBlob(String label) throws SQLException {
    return getBlob(findColumn(label));
  }

  @Override
  public @Nullable Clob getClob(String label) throws SQLException {
    return getClob(findColumn(label));
  }

  @Override
  public @Nullable NClob getNClob(String label) throws SQLException {
    return getNClob(findColumn(label));
  }

  @Override
  public @Nullable Array getArray(String label) throws SQLException {
    return getArray(findColumn(label));
  }

  @Override
  public @Nullable URL getURL(String label) throws SQLException {
    return getURL(findColumn(label));
  }

  @Override
  public @Nullable RowId getRowId(String label) throws SQLException {
    return getRowId(findColumn(label));
  }

  @Override
  public @Nullable SQLXML getSQLXML(String label) throws SQLException {
    return getSQLXML(findColumn(label));
  }

  @Override
  public @Nullable Date getDate(String label, Calendar calendar) throws SQLException {
    return getDate(findColumn(label), calendar);
  }

  @Override
  public @Nullable Time getTime(String label, Calendar calendar) throws SQLException {
    return getTime(findColumn(label), calendar);
  }

  @Override
  public @Nullable Timestamp getTimestamp(String label, Calendar calendar) throws SQLException {
    return getTimestamp(findColumn(label), calendar);
  }

  @Override
  public @Nullable Object getObject(String label, Map<String, Class<?>> typeMap)
      throws SQLException {
    return getObject(findColumn(label), typeMap);
  }

  @Override
  public <T> @Nullable T getObject(String label, Class<T> type) throws SQLException {
    return getObject(findColumn(label), type);
  }

  @Override
  @Deprecated
  public @Nullable BigDecimal getBigDecimal(String label, int scale) throws SQLException {
    return getBigDecimal(findColumn(label), scale);
  }

  @Override
  @Deprecated
  public InputStream getUnicodeStream(String label) throws SQLException {
    return getUnicodeStream(findColumn(label));
  }

  @Override
  public boolean isLast() throws SQLException {
    throw Unsupported.scrolling();
  }

  @Override
  public void beforeFirst() throws SQLException {
    throw Unsupported.scrolling();
  }

  @Override
  public void afterLast() throws SQLException {
    throw Unsupported.scrolling();
  }

  @Override
  public boolean first() throws SQLException {
    throw Unsupported.scrolling();
  }

  @Override
  public boolean last() throws SQLException {
    throw Unsupported.scrolling();
  }

  @Override
  public boolean absolute(int row) throws SQLException {
    throw Unsupported.scrolling();
  }

  @Override
  public boolean relative(int rows) throws SQLException {
    throw Unsupported.scrolling();
  }

  @Override
  public boolean previous() throws SQLException {
    throw Unsupported.scrolling();
  }

  @Override
  public void refreshRow() throws SQLException {
    throw Unsupported.scrolling();
  }

  @Override
  public void insertRow() throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateRow() throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void deleteRow() throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void cancelRowUpdates() throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void moveToInsertRow() throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void moveToCurrentRow() throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateArray(int column, Array value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateArray(String label, Array value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateAsciiStream(int column, InputStream value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateAsciiStream(String label, InputStream value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateAsciiStream(int column, InputStream value, int length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateAsciiStream(String label, InputStream value, int length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateAsciiStream(int column, InputStream value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateAsciiStream(String label, InputStream value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBigDecimal(int column, BigDecimal value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBigDecimal(String label, BigDecimal value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBinaryStream(int column, InputStream value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBinaryStream(String label, InputStream value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBinaryStream(int column, InputStream value, int length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBinaryStream(String label, InputStream value, int length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBinaryStream(int column, InputStream value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBinaryStream(String label, InputStream value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBlob(int column, Blob value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBlob(String label, Blob value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBlob(int column, InputStream value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBlob(String label, InputStream value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBlob(int column, InputStream value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBlob(String label, InputStream value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBoolean(int column, boolean value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBoolean(String label, boolean value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateByte(int column, byte value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateByte(String label, byte value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBytes(int column, byte[] value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateBytes(String label, byte[] value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateCharacterStream(int column, Reader value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateCharacterStream(String label, Reader value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateCharacterStream(int column, Reader value, int length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateCharacterStream(String label, Reader value, int length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateCharacterStream(int column, Reader value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateCharacterStream(String label, Reader value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateClob(int column, Clob value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateClob(String label, Clob value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateClob(int column, Reader value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateClob(String label, Reader value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateClob(int column, Reader value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateClob(String label, Reader value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateDate(int column, Date value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateDate(String label, Date value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateDouble(int column, double value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateDouble(String label, double value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateFloat(int column, float value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateFloat(String label, float value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateInt(int column, int value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateInt(String label, int value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateLong(int column, long value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateLong(String label, long value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNCharacterStream(int column, Reader value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNCharacterStream(String label, Reader value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNCharacterStream(int column, Reader value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNCharacterStream(String label, Reader value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNClob(int column, NClob value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNClob(String label, NClob value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNClob(int column, Reader value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNClob(String label, Reader value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNClob(int column, Reader value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNClob(String label, Reader value, long length) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNString(int column, String value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNString(String label, String value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNull(int column) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateNull(String label) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateObject(int column, Object value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateObject(String label, Object value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateObject(int column, Object value, int scaleOrLength) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateObject(String label, Object value, int scaleOrLength) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateRef(int column, Ref value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateRef(String label, Ref value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateRowId(int column, RowId value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateRowId(String label, RowId value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateSQLXML(int column, SQLXML value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateSQLXML(String label, SQLXML value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateShort(int column, short value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateShort(String label, short value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateString(int column, String value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateString(String label, String value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateTime(int column, Time value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateTime(String label, Time value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateTimestamp(int column, Timestamp value) throws SQLException {
    throw Unsupported.updating();
  }

  @Override
  public void updateTimestamp(String label, Timestamp value) throws SQLException {
    throw Unsupported.updating();
  }
}
