package dev.sherd.internal.catalog;

import java.util.List;

/**
 * A reference to another table.
 *
 * @param parentColumns empty only if the parent did not exist when the key was declared
 */
public record ForeignKey(
    String name,
    List<String> columns,
    ObjectName parent,
    List<String> parentColumns,
    Enforcer enforcer,
    Rules rules) {
  /** Who checks a key. The physical tables have it only if the backend does. */
  public enum Enforcer {
    BACKEND,
    SHERD,
    NOBODY
  }

  /** What happens to child rows when their parent is deleted or its key changes. */
  public enum Action {
    NO_ACTION,
    RESTRICT,
    CASCADE,
    SET_NULL,
    SET_DEFAULT;

    public boolean writes() {
      return this != NO_ACTION && this != RESTRICT;
    }

    public String sql() {
      return name().replace('_', ' ');
    }
  }

  /** When a key is checked. */
  public enum Timing {
    IMMEDIATE,
    /** At the commit, if the transaction asks for that. */
    DEFERRABLE,
    DEFERRED
  }

  /** What follows the parent in a key's declaration. */
  public record Rules(Action onDelete, Action onUpdate, Timing timing) {
    public boolean has(Action action) {
      return onDelete == action || onUpdate == action;
    }
  }

  public ForeignKey by(Enforcer other) {
    return new ForeignKey(name, columns, parent, parentColumns, other, rules);
  }

  public boolean bySherd() {
    return enforcer == Enforcer.SHERD;
  }

  public boolean byBackend() {
    return enforcer == Enforcer.BACKEND;
  }

  public ForeignKey from(List<String> other) {
    return new ForeignKey(name, other, parent, parentColumns, enforcer, rules);
  }

  public ForeignKey to(ObjectName other, List<String> otherColumns) {
    return new ForeignKey(name, columns, other, otherColumns, enforcer, rules);
  }
}
