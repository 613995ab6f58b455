package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.GeneratedKeys;
import dev.sherd.internal.backend.WriteRules;

/** PostgreSQL's writes. pgjdbc gets generated keys by adding RETURNING. */
final class PostgresWrites implements WriteRules, GeneratedKeys {
  @Override
  public boolean upsertsRowOnce() {
    return true;
  }

  @Override
  public boolean areReturnedRows() {
    return true;
  }
}
