package dev.sherd.internal.plan;

import java.util.UUID;

/** The functions that Sherd answers itself, because no single shard could. */
public enum SherdFunction {
  NEXT_VALUE,
  CURRENT_VALUE,
  SET_VALUE,
  /** The value most recently taken from any sequence on this connection. */
  LAST_VALUE,
  SEQUENCE_STATE,
  UUID,
  /** PostgreSQL's way to SET with parameters, which must reach every shard. */
  SET_CONFIG,
  TOKEN,
  BUCKET,
  LAST_INSERTED_KEY,
  CHANGED_ROWS,
  TOTAL_CHANGED_ROWS;

  /** Whether each call has an effect or gives a new value, so that calls cannot be merged. */
  public boolean generates() {
    return this == NEXT_VALUE || this == UUID || this == SET_VALUE || this == SET_CONFIG;
  }

  public boolean givesText() {
    return this == UUID || this == SET_CONFIG;
  }

  public boolean hashes() {
    return this == TOKEN || this == BUCKET;
  }
}
