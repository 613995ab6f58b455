package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.DdlRules;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.util.Set;

/** DDL and maintenance on MariaDB and MySQL. */
final class MySqlDdlRules implements DdlRules {
  @Override
  public Mode mode() {
    return Mode.AUTO_COMMIT;
  }

  @Override
  public Route route(Tokens statement) {
    return new TokenReader(statement).seesAny(Set.of("ANALYZE", "OPTIMIZE"))
        ? Route.EVERY_SHARD_AFTER_COMMIT
        : Route.ONE_SHARD;
  }

  @Override
  public boolean hasCheckTable() {
    return true;
  }
}
