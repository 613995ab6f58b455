package dev.sherd.internal.pool;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** One physical connection's prepared statements, by their text. */
final class StatementCache {
  private static final int MOST_STATEMENTS = 512;
  private static final int MOST_CHARACTERS = 250_000;

  private final Connection connection;

  /** Least recently used first. */
  private final Map<String, Cached> cached = new LinkedHashMap<>(16, 0.75f, true);

  private long characters;

  private static final class Cached {
    final PreparedStatement statement;
    boolean inUse;

    Cached(PreparedStatement statement) {
      this.statement = statement;
    }
  }

  StatementCache(Connection connection) {
    this.connection = connection;
  }

  PreparedStatement take(ShardSql sql) throws SQLException {
    Cached found = sql.reusable() ? cached.get(sql.sql()) : null;
    if (found == null || found.inUse) {
      return connection.prepareStatement(sql.sql());
    }
    found.inUse = true;
    return found.statement;
  }

  void put(ShardSql sql, PreparedStatement statement) throws SQLException {
    Cached found = sql.reusable() ? cached.get(sql.sql()) : null;
    if (found != null && found.statement.equals(statement)) {
      found.inUse = false;
    } else if (!sql.reusable() || (found != null && !found.inUse)) {
      statement.close();
    } else {
      // One that is still in use may have failed and been closed, so this takes its place.
      characters += cached.put(sql.sql(), new Cached(statement)) == null ? sql.sql().length() : 0;
      Iterator<Map.Entry<String, Cached>> byAge = cached.entrySet().iterator();
      while (cached.size() > MOST_STATEMENTS || characters > MOST_CHARACTERS) {
        Map.Entry<String, Cached> eldest = byAge.next();
        characters -= eldest.getKey().length();
        close(eldest.getValue());
        byAge.remove();
      }
    }
  }

  void clear() {
    cached.values().forEach(StatementCache::close);
    cached.clear();
    characters = 0;
  }

  private static void close(Cached each) {
    if (!each.inUse) {
      Jdbc.discard(each.statement);
    }
  }
}
