package dev.sherd.internal.metadata;

/**
 * What the routines and triggers that a statement may reach could do, as far as their text tells.
 *
 * @param dynamic whether they build SQL as they run, so that they could reach any table
 * @param commits whether they may end the transaction
 * @param evasive whether they list tables or ignore errors, so that a failure would not stop them
 */
public record ServerCode(boolean dynamic, boolean commits, boolean evasive) {
  public static final ServerCode NONE = new ServerCode(false, false, false);
}
