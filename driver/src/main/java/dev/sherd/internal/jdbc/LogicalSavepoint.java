package dev.sherd.internal.jdbc;

import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.sql.Savepoint;
import org.jspecify.annotations.Nullable;

/** A savepoint of every shard, which the session knows by {@link #sessionName}. */
record LogicalSavepoint(LogicalConnection owner, int id, @Nullable String name)
    implements Savepoint {
  String sessionName() {
    return name != null ? name : "sherd_savepoint_" + id;
  }

  @Override
  public int getSavepointId() throws SQLException {
    if (name != null) {
      throw SqlState.UNKNOWN_SAVEPOINT.error("This savepoint has a name, and so no id.");
    }
    return id;
  }

  @Override
  public String getSavepointName() throws SQLException {
    if (name == null) {
      throw SqlState.UNKNOWN_SAVEPOINT.error("This savepoint has an id, and so no name.");
    }
    return name;
  }
}
