package dev.sherd.internal.backend.sqlite;

import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.SessionSupport;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.time.Duration;
import java.util.List;

/** The state of a SQLite connection. */
final class SqliteSessions implements SessionSupport {

  @Override
  public Setting lockTimeout(Duration longest) {
    return Setting.restorable(
        "Sherd's lock timeout",
        "PRAGMA busy_timeout = " + longest.toMillis(),
        "SELECT 'PRAGMA busy_timeout = ' || timeout FROM pragma_busy_timeout");
  }

  @Override
  public List<Setting> readOnly(boolean on) {
    return List.of();
  }

  @Override
  public SessionEffect effectOf(Tokens statement) {
    for (int i = 0; i < statement.size(); i++) {
      Token token = statement.get(i);
      boolean temporary = token.is("TEMP") || token.is("TEMPORARY");
      if ((token.is("ATTACH") && i == 0)
          || token.is("LOAD_EXTENSION")
          || (temporary && (statement.get(i - 1).is("CREATE") || statement.get(i + 1).is(".")))) {
        return SessionEffect.KEEPS_STATE;
      }
    }
    return SessionEffect.NONE;
  }
}
