package dev.sherd.internal.syntax;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A comparison that is never true when a side is NULL. */
public enum Operator {
  EQUAL,
  NOT_EQUAL,
  LESS,
  LESS_OR_EQUAL,
  GREATER,
  GREATER_OR_EQUAL,
  /** With a pattern on the right. Only facts have it, and never negate or mirror it. */
  LIKE;

  static @Nullable Operator of(String symbol) {
    return switch (symbol) {
      case "=", "==" -> EQUAL;
      case "<>", "!=" -> NOT_EQUAL;
      case "<" -> LESS;
      case "<=" -> LESS_OR_EQUAL;
      case ">" -> GREATER;
      case ">=" -> GREATER_OR_EQUAL;
      default -> null;
    };
  }

  public String symbol() {
    return this == LIKE
        ? "LIKE"
        : List.of("=", "<>", "<", "<=", ">", ">=").stream()
            .filter(symbol -> of(symbol) == this)
            .findFirst()
            .orElseThrow();
  }

  /** The comparison that is true where this one is false. */
  public Operator negated() {
    return switch (this) {
      case EQUAL -> NOT_EQUAL;
      case NOT_EQUAL -> EQUAL;
      case LESS -> GREATER_OR_EQUAL;
      case LESS_OR_EQUAL -> GREATER;
      case GREATER -> LESS_OR_EQUAL;
      case GREATER_OR_EQUAL -> LESS;
      case LIKE -> throw new IllegalStateException("no fact says NOT LIKE");
    };
  }

  /** The same comparison with its sides swapped. */
  public Operator mirrored() {
    return switch (this) {
      case EQUAL, NOT_EQUAL -> this;
      case LESS -> GREATER;
      case LESS_OR_EQUAL -> GREATER_OR_EQUAL;
      case GREATER -> LESS;
      case GREATER_OR_EQUAL -> LESS_OR_EQUAL;
      case LIKE -> throw new IllegalStateException("a pattern stands on the right");
    };
  }
}
