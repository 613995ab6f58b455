package dev.sherd.internal.jdbc;

import dev.sherd.internal.result.Unsupported;
import dev.sherd.internal.sql.Argument.Bound;
import dev.sherd.internal.sql.Argument.Setter;
import java.io.InputStream;
import java.io.Reader;
import java.math.BigDecimal;
import java.net.URL;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.NClob;
import java.sql.PreparedStatement;
import java.sql.Ref;
import java.sql.RowId;
import java.sql.SQLException;
import java.sql.SQLType;
import java.sql.SQLXML;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.Calendar;
import org.jspecify.annotations.Nullable;

/**
 * The bulk of PreparedStatement: each setter records how it was called, for the shard's statement.
 */
abstract class ParameterSetters extends LogicalStatement implements PreparedStatement {
  ParameterSetters(LogicalConnection connection) {
    super(connection);
    poolable = true;
  }

  abstract void set(int index, Bound value) throws SQLException;

  @Override
  public void setNull(int index, int sqlType) throws SQLException {
    set(index, new Bound(Setter.NULL, null, sqlType, null));
  }

  @Override
  public void setNull(int index, int sqlType, @Nullable String typeName) throws SQLException {
    set(index, new Bound(Setter.NULL, null, sqlType, typeName));
  }

  @Override
  public void setBoolean(int index, boolean value) throws SQLException {
    set(index, new Bound(Setter.BOOLEAN, value));
  }

  @Override
  public void setByte(int index, byte value) throws SQLException {
    set(index, new Bound(Setter.BYTE, value));
  }

  @Override
  public void setShort(int index, short value) throws SQLException {
    set(index, new Bound(Setter.SHORT, value));
  }

  @Override
  public void setInt(int index, int value) throws SQLException {
    set(index, new Bound(Setter.INT, value));
  }

  @Override
  public void setLong(int index, long value) throws SQLException {
    set(index, new Bound(Setter.LONG, value));
  }

  @Override
  public void setFloat(int index, float value) throws SQLException {
    set(index, new Bound(Setter.FLOAT, value));
  }

  @Override
  public void setDouble(int index, double value) throws SQLException {
    set(index, new Bound(Setter.DOUBLE, value));
  }

  @Override
  public void setBigDecimal(int index, @Nullable BigDecimal value) throws SQLException {
    set(index, new Bound(Setter.BIG_DECIMAL, value));
  }

  @Override
  public void setString(int index, @Nullable String value) throws SQLException {
    set(index, new Bound(Setter.STRING, value));
  }

  @Override
  public void setNString(int index, @Nullable String value) throws SQLException {
    set(index, new Bound(Setter.NSTRING, value));
  }

  @Override
  public void setArray(int index, @Nullable Array value) throws SQLException {
    set(index, new Bound(Setter.ARRAY, value));
  }

  @Override
  public void setSQLXML(int index, @Nullable SQLXML value) throws SQLException {
    set(index, new Bound(Setter.SQLXML, value));
  }

  @Override
  public void setBytes(int index, byte @Nullable [] value) throws SQLException {
    set(index, new Bound(Setter.BYTES, ParameterValues.copy(value)));
  }

  @Override
  public void setURL(int index, @Nullable URL value) throws SQLException {
    set(index, new Bound(Setter.STRING, value == null ? null : value.toString()));
  }

  @Override
  public void setDate(int index, @Nullable Date value) throws SQLException {
    set(index, ParameterValues.dated(Setter.DATE, value, null));
  }

  @Override
  public void setDate(int index, @Nullable Date value, @Nullable Calendar calendar)
      throws SQLException {
    set(index, ParameterValues.dated(Setter.DATE, value, calendar));
  }

  @Override
  public void setTime(int index, @Nullable Time value) throws SQLException {
    set(index, ParameterValues.dated(Setter.TIME, value, null));
  }

  @Override
  public void setTime(int index, @Nullable Time value, @Nullable Calendar calendar)
      throws SQLException {
    set(index, ParameterValues.dated(Setter.TIME, value, calendar));
  }

  @Override
  public void setTimestamp(int index, @Nullable Timestamp value) throws SQLException {
    set(index, ParameterValues.dated(Setter.TIMESTAMP, value, null));
  }

  @Override
  public void setTimestamp(int index, @Nullable Timestamp value, @Nullable Calendar calendar)
      throws SQLException {
    set(index, ParameterValues.dated(Setter.TIMESTAMP, value, calendar));
  }

  @Override
  public void setObject(int index, @Nullable Object value) throws SQLException {
    set(index, ParameterValues.object(value));
  }

  @Override
  public void setObject(int index, @Nullable Object value, int sqlType) throws SQLException {
    set(index, ParameterValues.typed(value, sqlType, null));
  }

  @Override
  public void setObject(int index, @Nullable Object value, int sqlType, int scaleOrLength)
      throws SQLException {
    set(index, ParameterValues.typed(value, sqlType, scaleOrLength));
  }

  @Override
  public void setObject(int index, @Nullable Object value, SQLType type) throws SQLException {
    set(index, ParameterValues.typed(value, ParameterValues.typeCode(type), null));
  }

  @Override
  public void setObject(int index, @Nullable Object value, SQLType type, int scaleOrLength)
      throws SQLException {
    set(index, ParameterValues.typed(value, ParameterValues.typeCode(type), scaleOrLength));
  }

  @Override
  public void setAsciiStream(int index, @Nullable InputStream value) throws SQLException {
    set(index, ParameterValues.ascii(value, ParameterValues.WHOLE));
  }

  @Override
  public void setAsciiStream(int index, @Nullable InputStream value, int length)
      throws SQLException {
    set(index, ParameterValues.ascii(value, length));
  }

  @Override
  public void setAsciiStream(int index, @Nullable InputStream value, long length)
      throws SQLException {
    set(index, ParameterValues.ascii(value, length));
  }

  @Override
  public void setBinaryStream(int index, @Nullable InputStream value) throws SQLException {
    set(index, ParameterValues.binary(value, ParameterValues.WHOLE));
  }

  @Override
  public void setBinaryStream(int index, @Nullable InputStream value, int length)
      throws SQLException {
    set(index, ParameterValues.binary(value, length));
  }

  @Override
  public void setBinaryStream(int index, @Nullable InputStream value, long length)
      throws SQLException {
    set(index, ParameterValues.binary(value, length));
  }

  @Override
  public void setCharacterStream(int index, @Nullable Reader value) throws SQLException {
    set(index, ParameterValues.characters(value, ParameterValues.WHOLE));
  }

  @Override
  public void setCharacterStream(int index, @Nullable Reader value, int length)
      throws SQLException {
    set(index, ParameterValues.characters(value, length));
  }

  @Override
  public void setCharacterStream(int index, @Nullable Reader value, long length)
      throws SQLException {
    set(index, ParameterValues.characters(value, length));
  }

  @Override
  public void setNCharacterStream(int index, @Nullable Reader value) throws SQLException {
    set(index, ParameterValues.characters(value, ParameterValues.WHOLE));
  }

  @Override
  public void setNCharacterStream(int index, @Nullable Reader value, long length)
      throws SQLException {
    set(index, ParameterValues.characters(value, length));
  }

  @Override
  public void setBlob(int index, @Nullable Blob value) throws SQLException {
    set(index, new Bound(Setter.BLOB, value));
  }

  @Override
  public void setBlob(int index, @Nullable InputStream value) throws SQLException {
    set(index, ParameterValues.binary(value, ParameterValues.WHOLE));
  }

  @Override
  public void setBlob(int index, @Nullable InputStream value, long length) throws SQLException {
    set(index, ParameterValues.binary(value, length));
  }

  @Override
  public void setClob(int index, @Nullable Clob value) throws SQLException {
    set(index, new Bound(Setter.CLOB, value));
  }

  @Override
  public void setClob(int index, @Nullable Reader value) throws SQLException {
    set(index, ParameterValues.characters(value, ParameterValues.WHOLE));
  }

  @Override
  public void setClob(int index, @Nullable Reader value, long length) throws SQLException {
    set(index, ParameterValues.characters(value, length));
  }

  @Override
  public void setNClob(int index, @Nullable NClob value) throws SQLException {
    set(index, new Bound(Setter.CLOB, value));
  }

  @Override
  public void setNClob(int index, @Nullable Reader value) throws SQLException {
    set(index, ParameterValues.characters(value, ParameterValues.WHOLE));
  }

  @Override
  public void setNClob(int index, @Nullable Reader value, long length) throws SQLException {
    set(index, ParameterValues.characters(value, length));
  }

  @Override
  @Deprecated
  public void setUnicodeStream(int index, InputStream value, int length) throws SQLException {
    throw Unsupported.feature("setUnicodeStream. Use setCharacterStream");
  }

  @Override
  public void setRef(int index, Ref value) throws SQLException {
    throw Unsupported.feature("REF parameters");
  }

  @Override
  public void setRowId(int index, RowId value) throws SQLException {
    throw Unsupported.feature("row ids, which are not unique across shards");
  }
}
