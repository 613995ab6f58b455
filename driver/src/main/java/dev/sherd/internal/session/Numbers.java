package dev.sherd.internal.session;

import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.WholeNumbers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the arguments that Sherd itself must count with. */
public final class Numbers {
  private Numbers() {}

  /** "null" for NULL. */
  static String text(Argument argument, ClusterServices cluster) {
    if (argument instanceof Argument.Literal literal) {
      return Objects.requireNonNullElse(
          cluster.dialect().syntax().stringValue(literal.text()), literal.text());
    }
    return String.valueOf(
        argument instanceof Argument.Bound bound
            ? bound.value()
            : ((Argument.Fetched) argument).value());
  }

  /** Null for NULL. One beyond 64 bits, as MySQL writes "no limit", gives the largest long. */
  public static @Nullable Long whole(Argument argument, ClusterServices cluster, String role)
      throws SQLException {
    if (argument instanceof Argument.Bound bound
        && (bound.value() instanceof Long || bound.value() instanceof Integer)) {
      return ((Number) bound.value()).longValue();
    }
    String text = text(argument, cluster).strip();
    BigInteger literal =
        argument instanceof Argument.Literal ? WholeNumbers.parse(text, true) : null;
    try {
      return text.equalsIgnoreCase("null")
          ? null
          : (Long)
              (literal == null ? new BigDecimal(text) : new BigDecimal(literal))
                  .min(BigDecimal.valueOf(Long.MAX_VALUE))
                  .longValueExact();
    } catch (NumberFormatException | ArithmeticException e) {
      throw SqlState.BAD_VALUE.error("The value of " + role + " must be a whole number.", e);
    }
  }
}
