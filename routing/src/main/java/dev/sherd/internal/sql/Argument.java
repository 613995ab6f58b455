package dev.sherd.internal.sql;

import java.sql.Types;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The value of one marker in a statement. */
public sealed interface Argument {
  /** The JDBC method that set a parameter. The same method is called on the shard's statement. */
  enum Setter {
    NULL,
    BOOLEAN,
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    BIG_DECIMAL,
    STRING,
    NSTRING,
    BYTES,
    DATE,
    TIME,
    TIMESTAMP,
    OBJECT,
    /** {@code setObject} with a target type. */
    TYPED_OBJECT,
    ARRAY,
    BLOB,
    CLOB,
    SQLXML,
    /** The stream's content, read once into a {@code byte[]}. */
    BINARY_STREAM,
    /** The stream's content, read once into a {@code String}. */
    CHARACTER_STREAM
  }

  /**
   * A parameter as the application set it.
   *
   * @param sqlType the {@link java.sql.Types} code for {@code NULL} and {@code TYPED_OBJECT}
   * @param detail the Calendar of a date or time, the Integer scale of a typed object, or the type
   *     name of a null
   */
  record Bound(Setter setter, @Nullable Object value, int sqlType, @Nullable Object detail)
      implements Argument {
    public Bound(Setter setter, @Nullable Object value) {
      this(setter, value, Types.OTHER, null);
    }

    public static Bound of(@Nullable Object value) {
      return new Bound(Setter.OBJECT, value);
    }
  }

  /** A number, string, NULL or other constant, which is sent as it was typed. */
  record Literal(String text) implements Argument {
    public static final Literal NULL = new Literal("NULL");
    public static final Literal DEFAULT = new Literal("DEFAULT");

    public static Literal of(long number) {
      return new Literal(Long.toString(number));
    }
  }

  /**
   * Rows of bound values, for the backend's own way of loading. Their statement's text is just the
   * table with its list of columns.
   *
   * @param continues whether more may follow, so that no one need wait for these to be stored
   */
  record Streamed(List<List<@Nullable Argument>> rows, boolean continues) implements Argument {}

  /**
   * Several values in the place of one, as the list of an IN. Never empty.
   *
   * @param asQuery whether they are written as a query with a row for each
   */
  record Many(List<Argument> values, boolean asQuery) implements Argument {
    public Many(List<Argument> values) {
      this(values, false);
    }
  }

  /**
   * A value read from a shard, in a form that goes back to a shard without loss.
   *
   * @param type the backend's name for the value's type, where the value alone does not tell it
   */
  record Fetched(@Nullable Object value, @Nullable String type) implements Argument {}
}
