package dev.sherd.internal.jdbc;

import dev.sherd.internal.result.SelfWrapper;
import dev.sherd.internal.result.Unsupported;
import dev.sherd.internal.sql.SqlState;
import java.sql.ParameterMetaData;
import java.sql.SQLException;

/**
 * The number of parameters. Their types are not known, since no shard is chosen until they are set.
 */
final class UntypedParameters extends SelfWrapper implements ParameterMetaData {
  private final int count;

  UntypedParameters(int count) {
    this.count = count;
  }

  static int checkIndex(int index, int count) throws SQLException {
    if (index < 1 || index > count) {
      throw SqlState.BAD_INDEX.error(
          "There is no parameter " + index + ": the statement has " + count + ", counted from 1.");
    }
    return index;
  }

  private SQLException unknownType(int index) throws SQLException {
    checkIndex(index, count);
    return Unsupported.feature("describing the type of a parameter");
  }

  @Override
  public int getParameterCount() {
    return count;
  }

  @Override
  public int isNullable(int index) throws SQLException {
    checkIndex(index, count);
    return parameterNullableUnknown;
  }

  @Override
  public int getParameterMode(int index) throws SQLException {
    checkIndex(index, count);
    return parameterModeIn;
  }

  @Override
  public boolean isSigned(int index) throws SQLException {
    throw unknownType(index);
  }

  @Override
  public int getPrecision(int index) throws SQLException {
    throw unknownType(index);
  }

  @Override
  public int getScale(int index) throws SQLException {
    throw unknownType(index);
  }

  @Override
  public int getParameterType(int index) throws SQLException {
    throw unknownType(index);
  }

  @Override
  public String getParameterTypeName(int index) throws SQLException {
    throw unknownType(index);
  }

  @Override
  public String getParameterClassName(int index) throws SQLException {
    throw unknownType(index);
  }
}
