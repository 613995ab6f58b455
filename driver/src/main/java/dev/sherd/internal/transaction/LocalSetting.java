package dev.sherd.internal.transaction;

import dev.sherd.internal.backend.Setting;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A SET inside a transaction, which each shard is sent as it joins. */
public sealed interface LocalSetting {
  String sql();

  /** SET TRANSACTION, or the options of BEGIN. */
  record Options(TransactionOptions options) implements LocalSetting {
    @Override
    public String sql() {
      return options.sql();
    }
  }

  /** SET CONSTRAINTS ALL. */
  record Constraints(boolean deferred) implements LocalSetting {
    @Override
    public String sql() {
      return "SET CONSTRAINTS ALL " + (deferred ? "DEFERRED" : "IMMEDIATE");
    }
  }

  /** SET TRANSACTION SNAPSHOT. */
  record Snapshot(String sql) implements LocalSetting {}

  /**
   * Any other.
   *
   * @param lasting what it becomes for the session once the transaction commits; null if nothing
   */
  record Variable(String sql, @Nullable Setting lasting) implements LocalSetting {}

  /** The options that these settings give a transaction, taken together. */
  static TransactionOptions optionsOf(List<LocalSetting> settings) {
    TransactionOptions options = TransactionOptions.NONE;
    for (LocalSetting setting : settings) {
      options = setting instanceof Options more ? options.and(more.options()) : options;
    }
    return options;
  }
}
