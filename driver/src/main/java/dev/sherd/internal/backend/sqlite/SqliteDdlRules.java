package dev.sherd.internal.backend.sqlite;

import dev.sherd.internal.backend.DdlRules;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** DDL, maintenance and pragmas on SQLite. */
final class SqliteDdlRules implements DdlRules {
  @Override
  public Mode mode() {
    return Mode.FILE_TRANSACTION;
  }

  @Override
  public Route route(Tokens statement) throws SQLException {
    Pragma pragma = Pragma.read(statement);
    if (pragma != null) {
      return Objects.requireNonNullElse(pragma.specialRoute(), Route.ONE_SHARD);
    }
    // VACUUM renumbers rowids, and an unfinished commit finds its rows by them.
    return statement.get(0).is("VACUUM") ? Route.EVERY_SHARD_BETWEEN_COMMITS : Route.EVERY_SHARD;
  }

  @Override
  public @Nullable Setting setting(Tokens statement) throws SQLException {
    Pragma pragma = Pragma.read(statement);
    return pragma != null && pragma.hasArgument && pragma.specialRoute() == null
        ? Setting.ofSql("pragma " + Syntax.lowerAscii(pragma.name), statement.text())
        : null;
  }

  @Override
  public boolean setsForTransaction(Tokens statement) throws SQLException {
    Pragma pragma = Pragma.read(statement);
    return pragma != null && pragma.hasArgument && pragma.name.equals("DEFER_FOREIGN_KEYS");
  }

  @Override
  public boolean countsCreatedRows() {
    return false;
  }

  private record Pragma(String name, boolean hasArgument) {
    static @Nullable Pragma read(Tokens statement) throws SQLException {
      TokenReader in = new TokenReader(statement);
      if (!in.accept("PRAGMA")) {
        return null;
      }
      in.qualifiedName();
      return new Pragma(in.peek(-1).word(), !in.atEnd());
    }

    /** Null for a pragma that only reads or sets an option of the connection. */
    @Nullable Route specialRoute() {
      return switch (name) {
        // Their argument names a table or an index, which shard 0 has a stand-in for.
        case "TABLE_INFO",
            "TABLE_XINFO",
            "TABLE_LIST",
            "INDEX_LIST",
            "INDEX_INFO",
            "INDEX_XINFO",
            "FOREIGN_KEY_LIST" ->
            Route.ONE_SHARD;
        case "INTEGRITY_CHECK",
            "QUICK_CHECK",
            "FOREIGN_KEY_CHECK",
            "WAL_CHECKPOINT",
            "OPTIMIZE",
            "INCREMENTAL_VACUUM",
            "SHRINK_MEMORY" ->
            Route.EVERY_SHARD;
        case "USER_VERSION", "APPLICATION_ID" -> hasArgument ? Route.EVERY_SHARD_AS_DDL : null;
        // The application's triggers are on shard 0, and Sherd's on the others need it on.
        case "RECURSIVE_TRIGGERS" -> Route.ONE_CONNECTION;
        default -> null;
      };
    }
  }
}
