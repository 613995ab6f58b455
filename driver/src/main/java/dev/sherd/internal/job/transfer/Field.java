package dev.sherd.internal.job.transfer;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.sql.SqlState;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import org.jspecify.annotations.Nullable;

/**
 * One imported column. A value is read as its source holds it, and converted only where nothing is
 * lost.
 */
final class Field {
  final Column column;
  private final Connection connection;
  private final int position;
  private final ValueKind given;
  private final ValueKind stored;
  private final boolean untypedText;

  /** The type to which a text must be cast, to be spelled as the column will spell it. */
  private final @Nullable String castType;

  /** The columns of the source's query, or of the same query on the target. */
  record Result(Connection connection, ResultSetMetaData columns, String product) {
    Result(Connection connection, ResultSetMetaData columns) throws SQLException {
      this(connection, columns, connection.getMetaData().getDatabaseProductName());
    }

    boolean isDynamic() {
      return product.equals("SQLite");
    }
  }

  /**
   * Refuses a column that cannot be read whole.
   *
   * @param position in the results of source and target
   */
  Field(Column column, int position, Result source, Result target) throws SQLException {
    this.column = column;
    this.connection = target.connection;
    this.position = position;
    this.given = source.isDynamic() ? ValueKind.AS_IS : ValueKind.of(source.columns, position);
    ValueKind own = target.isDynamic() ? given : ValueKind.of(target.columns, position);
    this.stored = own == ValueKind.LOCAL_DATE_TIME && given == ValueKind.INSTANT ? given : own;
    this.untypedText = target.product.equals("PostgreSQL");
    String type = ValueKind.typeName(target.columns, position);
    boolean binaryJson =
        type.equals(untypedText ? "jsonb" : "json")
            && (untypedText || target.product.equals("MySQL"));
    this.castType =
        binaryJson
                && !(source.product.equals(target.product)
                    && type.equals(ValueKind.typeName(source.columns, position)))
            ? type
            : null;
    if (given == ValueKind.FLOAT && source.product.matches("MariaDB|MySQL")) {
      throw SqlState.REFUSED.error(
          "The source sends only six digits of the FLOAT "
              + column.name()
              + ". Select CAST("
              + column.name()
              + " AS DOUBLE) AS "
              + column.name()
              + ".");
    }
  }

  @Nullable Object readGiven(ResultSet row) throws SQLException {
    Object value = given.read(row, position);
    Object converted = value == null ? null : stored.convert(value);
    if (value != null && converted == null) {
      throw SqlState.BAD_VALUE.error(
          "The column "
              + column.name()
              + " ("
              + column.type()
              + ") cannot hold the value '"
              + "%.60s".formatted(value)
              + "' as it is. Convert it in the query.");
    }
    return converted != null && castType != null
        ? Jdbc.first(
            connection, json -> json.getString(1), "SELECT CAST(? AS " + castType + ")", converted)
        : converted;
  }

  @Nullable Object readStored(ResultSet row) throws SQLException {
    return stored.read(row, position);
  }

  void bind(PreparedStatement statement, int parameter, @Nullable Object value)
      throws SQLException {
    if (untypedText && value instanceof String) {
      statement.setObject(parameter, value, Types.OTHER);
    } else {
      statement.setObject(
          parameter,
          value instanceof BigDecimal number
                  && number.scale() == 0
                  && comparable(number) instanceof Long whole
              ? whole
              : value);
    }
  }

  /** Equal for values that differ only in how a backend writes them. */
  @Nullable Object comparable(@Nullable Object value) {
    if (value instanceof Long || value instanceof Integer || value instanceof BigDecimal) {
      return KeyTokens.canonical(new BigDecimal(value.toString()));
    }
    return value instanceof String text && stored == ValueKind.PADDED
        ? text.stripTrailing()
        : value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
  }
}
