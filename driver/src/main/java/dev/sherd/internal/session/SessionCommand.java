package dev.sherd.internal.session;

import dev.sherd.internal.transaction.LocalSetting;
import dev.sherd.internal.transaction.TransactionOptions;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A statement about the connection or its transaction, as read from its text. */
public sealed interface SessionCommand {
  /**
   * BEGIN or START TRANSACTION.
   *
   * @param immediate whether it takes the write lock at once, as SQLite's IMMEDIATE does
   * @param snapshot whether it takes its snapshot at once, as WITH CONSISTENT SNAPSHOT does
   */
  record Begin(TransactionOptions options, boolean immediate, boolean snapshot)
      implements SessionCommand {}

  /** DISCARD ALL. */
  record Discard() implements SessionCommand {}

  /** COMMIT or ROLLBACK. */
  record End(boolean commit, boolean chain) implements SessionCommand {}

  /** SAVEPOINT. */
  record Savepoint(String name) implements SessionCommand {}

  /** ROLLBACK TO. */
  record RollbackTo(String savepoint) implements SessionCommand {}

  /** RELEASE. */
  record Release(String savepoint) implements SessionCommand {}

  /** USE. */
  record Use(String database) implements SessionCommand {}

  /** SET sql_select_limit, with null for none. */
  record SetSelectLimit(@Nullable Long rows) implements SessionCommand {}

  /** SET autocommit. */
  record SetAutoCommit(boolean on) implements SessionCommand {}

  /** SET TRANSACTION, or a SET of a variable that means the same. */
  record SetTransaction(TransactionOptions options) implements SessionCommand {}

  /** A SET that ends with the transaction. */
  record SetLocal(LocalSetting setting, boolean namesConstraints) implements SessionCommand {}

  /**
   * A SET or RESET of one of the session's variables.
   *
   * @param key the same for all spellings of the variable
   */
  record SetSession(String key, String sql) implements SessionCommand {}

  /** A statement that changes the server and not the session, such as SET GLOBAL. */
  record SetServer(String sql) implements SessionCommand {}

  /**
   * MySQL's SET of several variables, or of one from an expression. One shard runs it whole, so
   * that it is atomic and each value is computed once.
   *
   * @param sql without the parts that only Sherd can act on; empty if nothing else is left
   * @param computed the keys of the variables whose values must be read back from that shard
   * @param pins whether it sets what only shard 0's connection can have, such as a user variable
   */
  record SetSeveral(String sql, List<SessionCommand> parts, Set<String> computed, boolean pins)
      implements SessionCommand {}
}
