package dev.sherd.internal.dialect.postgres;

import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL column. Implementations convert what the server receives, which is never null. */
interface PostgresValueType extends ValueType {
  @Nullable Object store(Object value, Argument argument, Evaluator backend) throws SQLException;

  @Nullable Object compare(Object value, Argument argument, Evaluator backend) throws SQLException;

  @Override
  default @Nullable Object stored(Argument argument, Evaluator backend) throws SQLException {
    Object value = PostgresArguments.read(argument, backend);
    return value == null ? null : store(value, argument, backend);
  }

  @Override
  default @Nullable Object compared(Argument argument, Evaluator backend) throws SQLException {
    Object value = PostgresArguments.read(argument, backend);
    return value == null ? null : compare(value, argument, backend);
  }
}
