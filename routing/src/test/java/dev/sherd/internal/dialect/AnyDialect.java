package dev.sherd.internal.dialect;

import dev.sherd.internal.dialect.mysql.MySqlDialect;
import dev.sherd.internal.dialect.mysql.MySqlSettings;
import dev.sherd.internal.dialect.mysql.MySqlTimes;
import dev.sherd.internal.dialect.postgres.PostgresDialect;
import dev.sherd.internal.dialect.sqlite.SqliteDialect;
import dev.sherd.internal.sql.Syntax;
import java.util.Set;

/** Each dialect, and each setting that changes how its text is read. */
public enum AnyDialect {
  SQLITE,
  POSTGRESQL,
  MARIADB,
  MYSQL,
  MYSQL_WITH_STANDARD_QUOTES;

  public Dialect dialect() {
    return switch (this) {
      case SQLITE -> new SqliteDialect(SqliteDialect.DateStorage.MILLISECONDS);
      case POSTGRESQL -> new PostgresDialect("shop", "C", true);
      case MARIADB, MYSQL -> mySql(Set.of());
      case MYSQL_WITH_STANDARD_QUOTES -> mySql(Set.of("ANSI_QUOTES", "NO_BACKSLASH_ESCAPES"));
    };
  }

  public Syntax syntax() {
    return dialect().syntax();
  }

  /** Whether it is MariaDB or MySQL. */
  public boolean isMySql() {
    return this != SQLITE && this != POSTGRESQL;
  }

  private Dialect mySql(Set<String> modes) {
    boolean mariaDb = this == MARIADB;
    return new MySqlDialect(
        new MySqlSettings(
            mariaDb,
            mariaDb ? 101_100 : 80_400,
            modes,
            true,
            "shop",
            MySqlTimes.unknown(),
            mariaDb,
            false));
  }
}
