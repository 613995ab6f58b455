package dev.sherd.internal.sql;

/** The stated limits. Input past one is refused with 54000. */
public final class Limits {
  public static final int SHARDS = 1024;
  public static final int LIVE_PARTITIONS = 4096;
  public static final int NESTING = 200;
  public static final int STATEMENT_LENGTH = 64 << 20;

  public static final int TOKENS = 2_000_000;

  private Limits() {}

  /** How deep triggers and routines may call each other. */
  public static final int CALL_DEPTH = 40;
}
