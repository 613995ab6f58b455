package dev.sherd.internal.backend;

/** What a statement may do with the server's own copy of the connection's last generated key. */
public enum LastKeyUse {
  NONE,
  READS,
  SETS
}
