package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.dialect.postgres.PostgresArguments.Untyped;
import dev.sherd.internal.sql.Argument;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The PostgreSQL key types that have no modifiers and are compared with no other type. */
enum PostgresPlainType implements PostgresValueType {
  UUIDS("uuid", UUID.class),
  BYTES("bytea", ByteBuffer.class),
  BOOLEANS("boolean", Boolean.class);

  private final String type;
  private final Class<?> javaType;

  PostgresPlainType(String type, Class<?> javaType) {
    this.type = type;
    this.javaType = javaType;
  }

  @Override
  public Category category() {
    return Category.OTHER;
  }

  @Override
  public String family() {
    return type;
  }

  /** Java compares UUIDs and buffers as signed. */
  @Override
  public boolean keepsOrder() {
    return false;
  }

  @Override
  public boolean splitsInOrder() {
    return true;
  }

  @Override
  public @Nullable Object store(Object value, Argument argument, Evaluator backend)
      throws SQLException {
    Object own = converted(value);
    return canonical(own == null ? PostgresArguments.cast(argument, type, backend) : own);
  }

  @Override
  public @Nullable Object compare(Object value, Argument argument, Evaluator backend)
      throws SQLException {
    Object own = converted(value);
    if (own == null && value instanceof Untyped) {
      own = PostgresArguments.cast(argument, type, backend);
    }
    return own == null ? UNKNOWN : canonical(own);
  }

  private @Nullable Object converted(Object value) {
    String text = PostgresArguments.text(value);
    if (text == null) {
      return javaType.isInstance(value) ? value : null;
    }
    return switch (this) {
      case UUIDS -> PostgresArguments.uuid(text);
      case BYTES -> PostgresArguments.bytes(text);
      case BOOLEANS -> PostgresArguments.truth(text);
    };
  }

  private static @Nullable Object canonical(@Nullable Object value) {
    return value instanceof Boolean truth ? (Object) (truth ? 1L : 0L) : value;
  }
}
