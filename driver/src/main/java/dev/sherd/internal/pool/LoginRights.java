package dev.sherd.internal.pool;

import dev.sherd.internal.backend.SessionSupport;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.error.SqlWork;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Lets a transaction use Sherd's own tables after a SET ROLE, so that the application's roles need
 * no privileges on them. It costs nothing until a connection of the cluster has changed its role.
 */
public final class LoginRights {
  private static final Pattern SWITCH =
      Pattern.compile(
          "(?is)(SET\\s+(\\w+\\s+){0,2}(ROLE|AUTHORIZATION)\\b|SELECT set_config\\('(role|session_authorization)').*");

  private final SessionSupport backend;
  private volatile boolean switched;

  LoginRights(SessionSupport backend) {
    this.backend = backend;
  }

  /** Call it with each SET that the application makes. */
  public void note(String sql) {
    if (!switched && SWITCH.matcher(sql).matches()) {
      switched = true;
    }
  }

  /** Whether any connection may have another role than it logged in with. */
  public boolean mayDiffer() {
    return switched;
  }

  <T extends @Nullable Object> T call(ShardConnection connection, SqlWork<T> work)
      throws SQLException {
    if (!switched || !connection.inTransaction()) {
      return work.run();
    }
    Undo undo = connection.call(backend::asLoginUser);
    try (undo) {
      return work.run();
    }
  }
}
