package dev.sherd.isolation;

import dev.sherd.testing.Backend;
import java.sql.Connection;
import java.util.List;
import java.util.Locale;

/** An isolation level that an application asks for, and what the backend itself forbids there. */
enum Level {
  READ_COMMITTED(Connection.TRANSACTION_READ_COMMITTED),
  REPEATABLE_READ(Connection.TRANSACTION_REPEATABLE_READ),
  SERIALIZABLE(Connection.TRANSACTION_SERIALIZABLE);

  final int jdbc;

  Level(int jdbc) {
    this.jdbc = jdbc;
  }

  /** SQLite has one level. */
  static List<Level> of(Backend backend) {
    return backend == Backend.SQLITE ? List.of(SERIALIZABLE) : List.of(values());
  }

  String table() {
    return name().toLowerCase(Locale.ROOT) + "_lists";
  }
}
