package dev.sherd.internal.backend.postgres;

import org.postgresql.copy.CopyOperation;

/** What a COPY in either direction tells of itself. */
abstract class PostgresCopy implements CopyOperation {
  boolean active = true;
  long rows = -1;

  @Override
  public int getFormat() {
    return 0;
  }

  @Override
  public int getFieldFormat(int field) {
    return 0;
  }

  @Override
  public boolean isActive() {
    return active;
  }

  @Override
  public long getHandledRowCount() {
    return rows;
  }
}
