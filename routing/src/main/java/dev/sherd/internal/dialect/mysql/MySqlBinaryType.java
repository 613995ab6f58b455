package dev.sherd.internal.dialect.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Literal;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Arrays;

/** A binary, varbinary or blob column. A lax server cuts a long value, so it is placed as cut. */
final class MySqlBinaryType extends MySqlValueType {
  private final int capacity;
  private final boolean padded;

  MySqlBinaryType(Column column, MySqlTypeName type, MySqlArguments arguments) {
    super(column, arguments);
    this.capacity = Math.max(type.size(), type.mostBytes());
    this.padded = type.name().equals("binary");
  }

  @Override
  public Category category() {
    return Category.OTHER;
  }

  @Override
  public String family() {
    return "binary";
  }

  @Override
  Object store(Object value, Argument argument, Evaluator backend) throws SQLException {
    byte[] bytes = bytes(value, argument, backend);
    return ByteBuffer.wrap(
        padded || bytes.length > capacity ? Arrays.copyOf(bytes, capacity) : bytes);
  }

  /** A comparison neither pads nor cuts. */
  @Override
  Object compare(Object value, Argument argument, Evaluator backend) throws SQLException {
    return value instanceof byte[] || value instanceof String
        ? ByteBuffer.wrap(bytes(value, argument, backend))
        : UNKNOWN;
  }

  private byte[] bytes(Object value, Argument argument, Evaluator backend) throws SQLException {
    if (value instanceof byte[] bytes) {
      return bytes;
    }
    // A literal such as _latin1'x' brings its own encoding.
    if (argument instanceof Literal literal && literal.text().startsWith("_")) {
      return (byte[]) requireNonNull(backend.evaluate("CAST(?1 AS BINARY)", argument).value());
    }
    return asText(value, argument, backend).getBytes(UTF_8);
  }

  @Override
  public Argument asStored(Argument argument, Evaluator backend) throws SQLException {
    return Argument.Bound.of(((ByteBuffer) requireNonNull(stored(argument, backend))).array());
  }
}
