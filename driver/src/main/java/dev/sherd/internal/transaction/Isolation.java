package dev.sherd.internal.transaction;

import java.sql.Connection;

/** The isolation levels of SQL, from the weakest. */
public enum Isolation {
  READ_UNCOMMITTED,
  READ_COMMITTED,
  REPEATABLE_READ,
  SERIALIZABLE;

  /** From one of JDBC's constants. */
  static Isolation of(int level) {
    return switch (level) {
      case Connection.TRANSACTION_READ_COMMITTED -> READ_COMMITTED;
      case Connection.TRANSACTION_REPEATABLE_READ -> REPEATABLE_READ;
      case Connection.TRANSACTION_SERIALIZABLE -> SERIALIZABLE;
      default -> READ_UNCOMMITTED;
    };
  }

  /** JDBC's constant. */
  public int level() {
    return switch (this) {
      case READ_UNCOMMITTED -> Connection.TRANSACTION_READ_UNCOMMITTED;
      case READ_COMMITTED -> Connection.TRANSACTION_READ_COMMITTED;
      case REPEATABLE_READ -> Connection.TRANSACTION_REPEATABLE_READ;
      case SERIALIZABLE -> Connection.TRANSACTION_SERIALIZABLE;
    };
  }

  public String sql() {
    return name().replace('_', ' ');
  }

  /** Whether all statements of a transaction read one snapshot of a shard. */
  public boolean keepsSnapshot() {
    return compareTo(REPEATABLE_READ) >= 0;
  }
}
