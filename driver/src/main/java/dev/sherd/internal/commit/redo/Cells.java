package dev.sherd.internal.commit.redo;

import dev.sherd.internal.backend.Values;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.Argument;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes values out of SQLite and puts them back, bit for bit. */
final class Cells {
  private Cells() {}

  /** Text that is not valid UTF-8, so that no String can hold it. */
  static final class RawText {
    final byte[] bytes;

    RawText(byte[] bytes) {
      this.bytes = bytes;
    }
  }

  /** Each is null, a Long, a Double, a String, a byte array or a {@link RawText}. */
  static List<@Nullable Object> read(ResultSet row, int first, int count) throws SQLException {
    List<@Nullable Object> values = new ArrayList<>(count);
    for (int column = first; column < first + count; column++) {
      Object value = row.getObject(column);
      if (value instanceof Integer number) {
        value = number.longValue();
      } else if (value instanceof String text && !Values.isStoredText(text, row, column)) {
        value = new RawText(row.getBytes(column));
      }
      values.add(value);
    }
    return values;
  }

  static String marker(@Nullable Object value) {
    return value instanceof RawText ? "CAST(? AS TEXT)" : "?";
  }

  /** A statement that has a {@link #marker} for each value. */
  static ShardSql statement(ShardConnection connection, String sql, List<@Nullable Object> values) {
    List<Argument> arguments = new ArrayList<>();
    for (Object value : values) {
      arguments.add(Argument.Bound.of(value instanceof RawText text ? text.bytes : value));
    }
    return new ShardSql(connection.shard(), sql, arguments, List.of(), true);
  }
}
