package dev.sherd.internal.pool;

import dev.sherd.internal.backend.SessionSupport;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lets a transaction use Sherd's own tables after a SET ROLE, so that the application's roles need
 * no privileges on them. It costs nothing until a connection of the cluster has changed its role.
 */
public final class LoginRights {
  private static final Set<String> NAMES = Set.of("role", "authorization", "session_authorization");

  /** The name is at most this many tokens in, as in {@code SET LOCAL SESSION AUTHORIZATION}. */
  private static final int LAST_NAME = 3;

  private final SessionSupport backend;
  private volatile boolean switched;

  LoginRights(SessionSupport backend) {
    this.backend = backend;
  }

  /** Call it with each SET that the application makes. */
  public void note(Tokens tokens) {
    if (tokens.get(0).is("RESET")) {
      return;
    }
    for (int i = 1; i <= LAST_NAME && i < tokens.size(); i++) {
      if (tokens.get(i).is(".") || tokens.get(i).is("=") || tokens.get(i).is("TO")) {
        return;
      }
      if (NAMES.contains(Syntax.lowerAscii(tokens.name(i)))) {
        switched = true;
      }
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
