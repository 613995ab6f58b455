package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.DdlRules;
import dev.sherd.internal.sql.Tokens;
import java.util.Set;
import java.util.stream.IntStream;

/** DDL and maintenance on PostgreSQL. */
final class PostgresDdlRules implements DdlRules {
  private static final Set<String> OUTSIDE_TRANSACTIONS =
      Set.of("CONCURRENTLY", "DATABASE", "SYSTEM", "TABLESPACE");

  @Override
  public Mode mode() {
    return Mode.SERVER_TRANSACTION;
  }

  @Override
  public Route route(Tokens statement) {
    return Route.EVERY_SHARD;
  }

  @Override
  public boolean runsOutsideTransactions(Tokens ddl) {
    return IntStream.range(1, 4).anyMatch(i -> OUTSIDE_TRANSACTIONS.contains(ddl.get(i).word()));
  }

  @Override
  public String concurrently() {
    return "CONCURRENTLY ";
  }
}
