package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.Uuids;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import java.util.UUID;

/** A column of MariaDB's uuid type. */
final class MySqlUuidType extends MySqlValueType {
  private static final int VERSION_DIGIT = 14;

  MySqlUuidType(Column column, MySqlArguments arguments) {
    super(column, arguments);
  }

  @Override
  public Category category() {
    return Category.OTHER;
  }

  /** MariaDB sorts some UUIDs by their groups in reverse. */
  @Override
  public boolean splitsInOrder() {
    return false;
  }

  @Override
  public String family() {
    return "uuid";
  }

  @Override
  Object store(Object value, Argument argument, Evaluator backend) throws SQLException {
    Object uuid = compare(value, argument, backend);
    if (UNKNOWN.equals(uuid)) {
      throw incorrect(value, "a UUID, as text or as 16 bytes");
    }
    return uuid;
  }

  @Override
  Object compare(Object value, Argument argument, Evaluator backend) throws SQLException {
    // The server rejects some values of version 8 and above.
    if (value instanceof String text
        && Uuids.isCanonical(text)
        && text.charAt(VERSION_DIGIT) < '8') {
      return UUID.fromString(text);
    }
    boolean castable = value instanceof String || value instanceof byte[];
    return castable
            && backend.evaluate("CAST(CAST(?1 AS UUID) AS CHAR)", argument).value()
                instanceof String text
        ? UUID.fromString(text)
        : UNKNOWN;
  }
}
