package dev.sherd.internal.backend.mysql;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.CachedStatements;
import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.backend.WriteRules;
import dev.sherd.internal.dialect.mysql.MySqlDialect;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.text.ShardSql;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** MariaDB's and MySQL's writes. An upsert counts an inserted row once and a changed one twice. */
record MySqlWrites(boolean countsUnchangedRows) implements WriteRules, GeneratedKeys {
  private static final Pattern COMMITS_FIRST =
      Pattern.compile(
          "(?i)(RESET|SET\\s+PASSWORD|LOCK|FLUSH|CACHE|INSTALL|UNINSTALL|LOAD\\s+INDEX)\\b");
  private static final ShardSql KEPT_KEY =
      ShardSql.of(0, "SELECT " + MySqlDialect.KEPT_KEY + ", " + MySqlDialect.KEPT_KEY + " := NULL");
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

  /**
   * A count of 1 is that of an inserted row, but may also be that of one which needed no change.
   */
  @Override
  public Watch watchUpsert(CachedStatements connection, ShardSql upsert, @Nullable Object newKey) {
    return new Watch() {
      private @Nullable String kept;

      @Override
      public boolean inserted(long count) throws SQLException {
        // A statement that failed can have left the variable set, for another new key.
        String both =
            connection.first(KEPT_KEY, row -> Objects.requireNonNullElse(row.getString(1), ""));
        kept =
            both != null && both.startsWith(newKey + " ")
                ? both.substring(both.indexOf(' ') + 1)
                : null;
        return kept == null && count == 1;
      }

      @Override
      public long key(long count) {
        return kept != null && count == 2 && kept.matches("-?\\d{1,19}")
            ? new BigInteger(kept).longValue()
            : NONE;
      }
    };
  }

  /** The server sends the key anyway, and Sherd needs it to answer LAST_INSERT_ID(). */
  @Override
  public KeyRequest forDriver(KeyRequest asked, boolean inserts) {
    return inserts && !asked.wanted() ? KeyRequest.DEFAULT : asked;
  }

  @Override
  public boolean countsUpsertedRowsTwice() {
    return true;
  }
}
