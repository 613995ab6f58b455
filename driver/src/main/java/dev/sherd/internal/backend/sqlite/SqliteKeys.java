package dev.sherd.internal.backend.sqlite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.CachedStatements;
import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.result.Cursor;
import dev.sherd.internal.result.ValuesCursor;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * SQLite's rowids.
 *
 * <p>{@code last_insert_rowid()} belongs to a physical connection, which sessions share, and an
 * insert that adds no rowid leaves it as it was. So the value counts only if the insert is known to
 * have set it.
 */
record SqliteKeys(Syntax syntax) implements GeneratedKeys {
  private static final Pattern UPSERT = Pattern.compile("(?i)\\bCONFLICT\\b");
  private static final ShardSql LAST_ROWID = ShardSql.of(0, "SELECT last_insert_rowid()");
  private static final ShardSql INSERT_NONE =
      ShardSql.of(
          0, "INSERT INTO sherd_redo (_rowid_, id, shard, body) VALUES (?, 0, 0, x'')", NONE);
  private static final ShardSql DELETE_NONE =
      ShardSql.of(0, "DELETE FROM sherd_redo WHERE _rowid_ = ?", NONE);
  private static final ShardSql SAVEPOINT = ShardSql.of(0, "SAVEPOINT sherd_rowid");
  private static final ShardSql ROLLBACK = ShardSql.of(0, "ROLLBACK");

  /**
   * A value that has changed was set. One that has not may still have been, by chance to the same
   * rowid. For a plain insert the table's kind decides. An upsert's count does not tell whether it
   * inserted, so there the value is cleared beforehand.
   */
  @Override
  public Watch watch(CachedStatements connection, ShardSql insert, long current)
      throws SQLException {
    long found = lastRowid(connection);
    boolean clears = found != NONE && found != current && UPSERT.matcher(insert.sql()).find();
    if (clears) {
      clear(connection);
    }
    long before = clears ? NONE : found;
    return count -> {
      long after = lastRowid(connection);
      boolean set =
          after != before
              || (after != NONE && after != current && count != 0 && hasRowids(connection, insert));
      return set ? after : NONE;
    };
  }

  private static long lastRowid(CachedStatements connection) throws SQLException {
    return requireNonNull(connection.first(LAST_ROWID, row -> row.getLong(1)));
  }

  /** Only an insert changes the value, which outlasts the row. No one else may see that row. */
  private static void clear(CachedStatements connection) throws SQLException {
    boolean began = !connection.inTransaction();
    if (began) {
      // Unlike BEGIN, this fails beside an unfinished write, which the rollback would undo.
      connection.update(SAVEPOINT);
    }
    try {
      connection.update(INSERT_NONE);
      connection.update(DELETE_NONE);
    } finally {
      if (began) {
        connection.update(ROLLBACK);
      }
    }
  }

  private boolean hasRowids(CachedStatements connection, ShardSql insert) throws SQLException {
    Tokens tokens = Tokens.of(insert.sql(), syntax);
    int name = 1;
    while (name < tokens.size() && !tokens.get(name - 1).is("INTO")) {
      name++;
    }
    String table = tokens.text(new Span(name, name + (tokens.get(name + 1).is(".") ? 3 : 1)));
    // A declared column may have one of the rowid's names.
    return compiles(
        connection,
        new ShardSql(0, "SELECT _rowid_, rowid, oid FROM " + table, List.of(), List.of(), false));
  }

  private static boolean compiles(CachedStatements connection, ShardSql sql) {
    try {
      connection.giveBack(sql, connection.prepare(sql));
      return true;
    } catch (SQLException invalid) {
      return false;
    }
  }

  @Override
  public long lastInsertId(long earlier, long key, boolean generated) {
    return key;
  }

  @Override
  public boolean areImplicit() {
    return true;
  }

  /** sqlite-jdbc would report only the last row's key, and none after a batch. */
  @Override
  public boolean comeFromDriver() {
    return false;
  }

  @Override
  public @Nullable ShardSql withReturning(
      CachedStatements connection, ShardSql insert, KeyRequest keys) {
    String columns = keys.names().isEmpty() ? "_rowid_" : syntax.quoteNames(keys.names());
    String text = insert.sql() + " RETURNING " + columns;
    ShardSql sql = new ShardSql(0, text, insert.arguments(), insert.tables(), insert.reusable());
    return compiles(connection, sql) ? sql : null;
  }

  @Override
  public KeyRequest forDriver(KeyRequest asked, boolean inserts) {
    return KeyRequest.NONE;
  }

  @Override
  public Cursor fromLastInsertId(long key) {
    return new ValuesCursor(
        List.of(ColumnInfo.bigint("last_insert_rowid()")),
        List.<@Nullable Object[]>of(new @Nullable Object[] {key}));
  }
}
