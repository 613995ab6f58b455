package dev.sherd.internal.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.result.Unsupported;
import dev.sherd.internal.sql.Argument.Bound;
import dev.sherd.internal.sql.Argument.Setter;
import dev.sherd.internal.sql.SqlState;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.sql.JDBCType;
import java.sql.SQLException;
import java.sql.SQLType;
import java.sql.Types;
import java.util.Calendar;
import org.jspecify.annotations.Nullable;

/**
 * Takes a parameter's value as it is now. It is bound later and perhaps on several shards, by when
 * the application may have changed the object, and a stream would be spent.
 */
final class ParameterValues {
  /** The length of a stream that is read to its end. */
  static final long WHOLE = Long.MAX_VALUE;

  private ParameterValues() {}

  @SuppressWarnings("JavaUtilDate") // JDBC's date types extend it.
  static @Nullable Object copy(@Nullable Object value) {
    if (value instanceof java.util.Date date) {
      return date.clone();
    }
    if (value instanceof Calendar calendar) {
      return calendar.clone();
    }
    if (value != null && value.getClass().isArray()) {
      int length = java.lang.reflect.Array.getLength(value);
      Object copy =
          java.lang.reflect.Array.newInstance(value.getClass().getComponentType(), length);
      System.arraycopy(value, 0, copy, 0, length);
      return copy;
    }
    return value;
  }

  static Bound dated(Setter setter, @Nullable Object value, @Nullable Calendar calendar) {
    return new Bound(setter, copy(value), Types.OTHER, copy(calendar));
  }

  static Bound object(@Nullable Object value) throws SQLException {
    return isStream(value) ? stream(value, WHOLE) : new Bound(Setter.OBJECT, copy(value));
  }

  static Bound typed(@Nullable Object value, int sqlType, @Nullable Integer scaleOrLength)
      throws SQLException {
    return isStream(value)
        ? stream(value, scaleOrLength == null ? WHOLE : scaleOrLength.longValue())
        : new Bound(Setter.TYPED_OBJECT, copy(value), sqlType, scaleOrLength);
  }

  static int typeCode(SQLType type) throws SQLException {
    if (type instanceof JDBCType standard) {
      return standard.getVendorTypeNumber();
    }
    throw Unsupported.feature("the SQLType " + type + ". Use a JDBCType");
  }

  private static boolean isStream(@Nullable Object value) {
    return value instanceof InputStream || value instanceof Reader;
  }

  private static Bound stream(@Nullable Object value, long length) throws SQLException {
    return value instanceof Reader reader
        ? characters(reader, length)
        : binary((InputStream) value, length);
  }

  static Bound binary(@Nullable InputStream in, long length) throws SQLException {
    return in == null
        ? new Bound(Setter.BYTES, null)
        : new Bound(Setter.BINARY_STREAM, read(in, length));
  }

  static Bound ascii(@Nullable InputStream in, long length) throws SQLException {
    return in == null
        ? new Bound(Setter.STRING, null)
        : new Bound(Setter.CHARACTER_STREAM, new String(read(in, length), UTF_8));
  }

  static Bound characters(@Nullable Reader in, long length) throws SQLException {
    if (in == null) {
      return new Bound(Setter.STRING, null);
    }
    int wanted = wanted(length);
    StringBuilder text = new StringBuilder();
    char[] buffer = new char[Math.min(wanted, 8192)];
    try {
      while (text.length() < wanted) {
        int read = in.read(buffer, 0, Math.min(buffer.length, wanted - text.length()));
        if (read < 0) {
          break;
        }
        text.append(buffer, 0, read);
      }
    } catch (IOException e) {
      throw unreadable(e);
    }
    checkComplete(text.length(), length);
    return new Bound(Setter.CHARACTER_STREAM, text.toString());
  }

  private static byte[] read(InputStream in, long length) throws SQLException {
    try {
      byte[] bytes = in.readNBytes(wanted(length));
      checkComplete(bytes.length, length);
      return bytes;
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  private static int wanted(long length) throws SQLException {
    StatementBase.checkNotNegative(length, "length of a stream");
    if (length != WHOLE && length > Integer.MAX_VALUE) {
      throw SqlState.PAST_LIMIT.error(
          "A parameter is held in memory, so it cannot be longer than 2 GB.");
    }
    return (int) Math.min(length, Integer.MAX_VALUE);
  }

  private static void checkComplete(int read, long length) throws SQLException {
    if (length != WHOLE && read < length) {
      throw SqlState.BAD_VALUE.error(
          "The parameter's stream ended after " + read + " of the stated length " + length + ".");
    }
  }

  private static SQLException unreadable(IOException cause) {
    return SqlState.BAD_VALUE.error(
        "The parameter's stream cannot be read: " + cause.getMessage(), cause);
  }
}
