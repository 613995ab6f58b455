package dev.sherd.internal.backend.mysql;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.CachedStatements;
import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.backend.WriteRules;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.SQLException;
import java.util.regex.Pattern;

/** MariaDB's and MySQL's writes. An upsert counts an inserted row once and a changed one twice. */
final class MySqlWrites implements WriteRules, GeneratedKeys {
  private static final Pattern COMMITS_FIRST = Pattern.compile("(?i)(LOCK|FLUSH|CACHE)\\b");
  private static final ShardSql LAST_INSERT_ID = ShardSql.of(0, "SELECT last_insert_id()");

  @Override
  public boolean commitsBefore(String sql) {
    return COMMITS_FIRST.matcher(sql).lookingAt();
  }

  @Override
  public boolean mayHaveUpdated(long count) {
    return count == 2;
  }

  @Override
  public Watch watch(CachedStatements connection, ShardSql insert, long current) {
    return new Watch() {
      @Override
      public long key(long count) throws SQLException {
        return requireNonNull(connection.first(LAST_INSERT_ID, row -> row.getLong(1)));
      }

      @Override
      public boolean inserted(long count) {
        return count == 1;
      }
    };
  }

  /** The server sends the key anyway, and Sherd needs it to answer LAST_INSERT_ID(). */
  @Override
  public KeyRequest forDriver(KeyRequest asked, boolean inserts) {
    return inserts && !asked.wanted() ? KeyRequest.DEFAULT : asked;
  }
}
