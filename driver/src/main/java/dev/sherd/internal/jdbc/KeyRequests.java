package dev.sherd.internal.jdbc;

import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns JDBC's three ways of asking for generated keys into one. */
final class KeyRequests {
  private KeyRequests() {}

  static KeyRequest of(int flag) throws SQLException {
    return switch (flag) {
      case Statement.RETURN_GENERATED_KEYS -> KeyRequest.DEFAULT;
      case Statement.NO_GENERATED_KEYS -> KeyRequest.NONE;
      default ->
          throw SqlState.BAD_VALUE.error(
              flag + " is neither RETURN_GENERATED_KEYS nor NO_GENERATED_KEYS.");
    };
  }

  static KeyRequest of(int @Nullable [] positions) {
    return positions == null || positions.length == 0
        ? KeyRequest.NONE
        : new KeyRequest(true, List.of(), Arrays.stream(positions).boxed().toList());
  }

  static KeyRequest of(String @Nullable [] names) throws SQLException {
    if (names == null || names.length == 0) {
      return KeyRequest.NONE;
    }
    if (Arrays.stream(names).anyMatch(Objects::isNull)) {
      throw SqlState.BAD_VALUE.error("The name of a generated key's column cannot be null.");
    }
    return new KeyRequest(true, List.of(names), List.of());
  }
}
