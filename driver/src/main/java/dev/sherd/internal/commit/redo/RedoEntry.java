package dev.sherd.internal.commit.redo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.text.ShardSql;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One step of a redo record. Its bytes are a storage format.
 *
 * @param subject the statement of a {@link Kind#DEFINE} or an {@link Kind#INSERT}, or else a table
 * @param values as {@link Cells} has them
 */
record RedoEntry(Kind kind, String subject, List<@Nullable Object> values) {
  /** What a step does. */
  enum Kind {
    /** Runs a statement of a schema change. */
    DEFINE,
    /** Stores a row: its rowid if the table has them, then every column. */
    PUT,
    /** Deletes the row with this key. */
    DELETE,
    /** Runs an INSERT with these parameters, which must give the same rows whenever it runs. */
    INSERT
  }

  private static final List<Kind> STORED_KINDS =
      List.of(Kind.DEFINE, Kind.PUT, Kind.DELETE, Kind.INSERT);
  private static final Pattern INSERT_INTO = Pattern.compile("(?i)\\s*INSERT\\s+INTO");
  private static final byte NULL = 0;
  private static final byte INTEGER = 1;
  private static final byte REAL = 2;
  private static final byte TEXT = 3;
  private static final byte BLOB = 4;
  private static final byte RAW_TEXT = 5;

  /**
   * The entries that repeat these plain INSERTs; null if the form of a statement or a parameter is
   * unknown. Like a {@link Kind#PUT}, they replace whatever is in their way.
   */
  static @Nullable List<RedoEntry> repeating(List<ShardSql> inserts, Dialect dialect) {
    List<RedoEntry> entries = new ArrayList<>();
    for (ShardSql insert : inserts) {
      Matcher start = INSERT_INTO.matcher(insert.sql());
      List<@Nullable Object> values = new ArrayList<>(insert.arguments().size());
      insert.arguments().forEach(parameter -> values.add(dialect.received(parameter)));
      if (!start.lookingAt() || values.contains(ValueType.UNKNOWN)) {
        return null;
      }
      entries.add(
          new RedoEntry(
              Kind.INSERT, "INSERT OR REPLACE INTO" + insert.sql().substring(start.end()), values));
    }
    return entries;
  }

  void writeTo(ByteArrayOutputStream part) {
    DataOutputStream out = new DataOutputStream(part);
    try {
      out.writeByte(STORED_KINDS.indexOf(kind));
      write(out, subject);
      out.writeShort(values.size());
      for (Object value : values) {
        write(out, value);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void write(DataOutputStream out, @Nullable Object value) throws IOException {
    if (value == null) {
      out.writeByte(NULL);
    } else if (value instanceof Long number) {
      out.writeByte(INTEGER);
      out.writeLong(number);
    } else if (value instanceof Double number) {
      out.writeByte(REAL);
      out.writeDouble(number);
    } else if (value instanceof String text) {
      write(out, TEXT, text.getBytes(UTF_8));
    } else if (value instanceof Cells.RawText text) {
      write(out, RAW_TEXT, text.bytes);
    } else {
      write(out, BLOB, (byte[]) value);
    }
  }

  private static void write(DataOutputStream out, byte type, byte[] bytes) throws IOException {
    out.writeByte(type);
    out.writeInt(bytes.length);
    out.write(bytes);
  }

  static RedoEntry readFrom(ByteBuffer part) {
    Kind kind = STORED_KINDS.get(part.get());
    String subject = (String) requireNonNull(read(part));
    List<@Nullable Object> values = new ArrayList<>();
    for (int left = part.getShort(); left > 0; left--) {
      values.add(read(part));
    }
    return new RedoEntry(kind, subject, values);
  }

  private static @Nullable Object read(ByteBuffer part) {
    byte type = part.get();
    return switch (type) {
      case NULL -> null;
      case INTEGER -> part.getLong();
      case REAL -> part.getDouble();
      case TEXT -> new String(bytes(part), UTF_8);
      case BLOB -> bytes(part);
      case RAW_TEXT -> new Cells.RawText(bytes(part));
      default -> throw new IllegalArgumentException("unknown type " + type);
    };
  }

  private static byte[] bytes(ByteBuffer part) {
    byte[] bytes = new byte[part.getInt()];
    part.get(bytes);
    return bytes;
  }
}
