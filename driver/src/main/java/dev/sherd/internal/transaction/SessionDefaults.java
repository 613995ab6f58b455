package dev.sherd.internal.transaction;

import dev.sherd.internal.config.Options;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** What a connection's transactions get unless they ask for something else. */
public final class SessionDefaults {
  private Options.CommitMode commitMode;
  private boolean readOnly;

  /** Null until a shard has been asked. */
  private @Nullable Isolation isolation;

  SessionDefaults(Options.CommitMode commitMode) {
    this.commitMode = commitMode;
  }

  public Options.CommitMode commitMode() {
    return commitMode;
  }

  /** For Sherd's own work, between transactions. */
  public void setCommitMode(Options.CommitMode mode) {
    commitMode = mode;
  }

  public boolean readOnly() {
    return readOnly;
  }

  public void setReadOnly(boolean on) {
    readOnly = on;
  }

  /** Null if a shard must be asked. */
  @Nullable Isolation knownIsolation() {
    return isolation;
  }

  /** The connection must be in no transaction that has a level of its own. */
  Isolation isolation(ShardConnection any) throws SQLException {
    if (isolation == null) {
      isolation = Isolation.of(any.call(Connection::getTransactionIsolation));
    }
    return isolation;
  }

  public void setIsolation(int level) {
    isolation = Isolation.of(level);
  }

  /** Call it after anything that may have changed the session's level. */
  public void forgetIsolation() {
    isolation = null;
  }
}
