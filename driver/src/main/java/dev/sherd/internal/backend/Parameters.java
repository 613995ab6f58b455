package dev.sherd.internal.backend;

import dev.sherd.internal.sql.Argument;
import java.io.StringReader;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.Calendar;
import java.util.List;

/** Sets a physical statement's parameters through the methods that the application called. */
public final class Parameters {
  private Parameters() {}

  public static void bind(PreparedStatement statement, List<Argument> arguments, Values values)
      throws SQLException {
    for (int i = 0; i < arguments.size(); i++) {
      Argument argument = arguments.get(i);
      if (argument instanceof Argument.Bound bound) {
        bind(statement, i + 1, bound);
      } else {
        values.bind(statement, i + 1, (Argument.Fetched) argument);
      }
    }
  }

  private static void bind(PreparedStatement to, int index, Argument.Bound bound)
      throws SQLException {
    Object value = bound.value();
    if (value == null) {
      bindNull(to, index, bound);
      return;
    }
    switch (bound.setter()) {
      case BOOLEAN -> to.setBoolean(index, (Boolean) value);
      case BYTE -> to.setByte(index, (Byte) value);
      case SHORT -> to.setShort(index, (Short) value);
      case INT -> to.setInt(index, (Integer) value);
      case LONG -> to.setLong(index, (Long) value);
      case FLOAT -> to.setFloat(index, (Float) value);
      case DOUBLE -> to.setDouble(index, (Double) value);
      case BIG_DECIMAL -> to.setBigDecimal(index, (BigDecimal) value);
      case STRING -> to.setString(index, (String) value);
      case NSTRING -> to.setNString(index, (String) value);
      case BYTES, BINARY_STREAM -> to.setBytes(index, (byte[]) value);
      case CHARACTER_STREAM ->
          to.setCharacterStream(index, new StringReader((String) value), ((String) value).length());
      case DATE, TIME, TIMESTAMP -> bindTime(to, index, value, bound);
      case ARRAY -> to.setArray(index, (java.sql.Array) value);
      case BLOB -> to.setBlob(index, (java.sql.Blob) value);
      case CLOB -> to.setClob(index, (java.sql.Clob) value);
      case SQLXML -> to.setSQLXML(index, (java.sql.SQLXML) value);
      case OBJECT, NULL -> to.setObject(index, value);
      case TYPED_OBJECT -> {
        if (bound.detail() instanceof Integer scale) {
          to.setObject(index, value, bound.sqlType(), scale);
        } else {
          to.setObject(index, value, bound.sqlType());
        }
      }
    }
  }

  private static void bindTime(PreparedStatement to, int index, Object value, Argument.Bound bound)
      throws SQLException {
    // Drivers change the calendar that they are given, and shards are bound in parallel.
    Calendar calendar = bound.detail() instanceof Calendar given ? (Calendar) given.clone() : null;
    if (bound.setter() == Argument.Setter.DATE) {
      if (calendar == null) {
        to.setDate(index, (java.sql.Date) value);
      } else {
        to.setDate(index, (java.sql.Date) value, calendar);
      }
    } else if (bound.setter() == Argument.Setter.TIME) {
      if (calendar == null) {
        to.setTime(index, (java.sql.Time) value);
      } else {
        to.setTime(index, (java.sql.Time) value, calendar);
      }
    } else if (calendar == null) {
      to.setTimestamp(index, (Timestamp) value);
    } else {
      to.setTimestamp(index, (Timestamp) value, calendar);
    }
  }

  /** A server infers types from the setter even of a null. */
  private static void bindNull(PreparedStatement to, int index, Argument.Bound bound)
      throws SQLException {
    switch (bound.setter()) {
      case STRING, NSTRING, CHARACTER_STREAM -> to.setString(index, null);
      case BYTES, BINARY_STREAM -> to.setBytes(index, null);
      case BIG_DECIMAL -> to.setBigDecimal(index, null);
      case DATE -> to.setDate(index, null);
      case TIME -> to.setTime(index, null);
      case TIMESTAMP -> to.setTimestamp(index, null);
      case NULL, TYPED_OBJECT -> {
        if (bound.detail() instanceof String typeName) {
          to.setNull(index, bound.sqlType(), typeName);
        } else {
          to.setNull(index, bound.sqlType());
        }
      }
      default -> to.setObject(index, null);
    }
  }
}
