package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Bound;
import dev.sherd.internal.sql.Argument.Fetched;
import dev.sherd.internal.sql.Argument.Literal;
import dev.sherd.internal.sql.Argument.Setter;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Syntax.Feature;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells what a MariaDB or MySQL server receives for an argument: null, Long, BigDecimal, Double,
 * String, byte[], LocalDateTime, or an {@link Other}.
 */
final class MySqlArguments {
  /** A value of a type that compares by rules of its own, such as a time of day or JSON. */
  record Other(String text) {}

  private static final Object ASK_SERVER = new Object();
  private static final Pattern DECIMAL = Pattern.compile("-?\\d{1,35}(\\.\\d{1,30})?");

  private final MySqlSettings settings;
  private final Syntax syntax;

  MySqlArguments(MySqlSettings settings, Syntax syntax) {
    this.settings = settings;
    this.syntax = syntax;
  }

  MySqlSettings settings() {
    return settings;
  }

  @Nullable Object received(Argument argument, Evaluator backend) throws SQLException {
    if (argument instanceof Fetched fetched) {
      return fetched(fetched);
    }
    Object value =
        argument instanceof Bound bound
            ? bound(bound)
            : argument instanceof Literal literal ? literal(literal.text()) : ASK_SERVER;
    return ASK_SERVER.equals(value) ? fetched(backend.evaluate("?1", argument)) : value;
  }

  private static @Nullable Object fetched(Fetched fetched) {
    if (fetched.type() == null || !(fetched.value() instanceof String text)) {
      return fetched.value() instanceof Integer number
          ? (Object) number.longValue()
          : fetched.value();
    }
    boolean dated = MySqlKind.DATE.describes(fetched) || MySqlKind.DATETIME.describes(fetched);
    LocalDateTime time = dated ? MySqlDateType.parse(text) : null;
    return time == null ? new Other(text) : time;
  }

  private @Nullable Object bound(Bound bound) {
    Object value = bound.value();
    if (value == null) {
      return null;
    }
    Setter setter = bound.setter();
    if (setter == Setter.NSTRING
        || setter == Setter.CHARACTER_STREAM
        || (setter == Setter.TYPED_OBJECT && !isOwnType(value, bound))) {
      return ASK_SERVER;
    }
    if (value instanceof Long || value instanceof byte[]) {
      return value;
    }
    if (value instanceof Integer || value instanceof Short || value instanceof Byte) {
      return ((Number) value).longValue();
    }
    if (value instanceof String text) {
      return hasLoneSurrogate(text) ? ASK_SERVER : text;
    }
    if (value instanceof BigDecimal number) {
      // The server reads a longer one as a double, or cuts it.
      boolean fits =
          number.scale() >= 0 && number.scale() <= 30 && number.precision() - number.scale() <= 35;
      return fits ? number : ASK_SERVER;
    }
    if (value instanceof Boolean truth) {
      return truth ? 1L : 0L;
    }
    if (value instanceof UUID) {
      return settings.mariaDbDriver() ? value.toString() : ASK_SERVER;
    }
    LocalDateTime time = settings.times().sent(value, bound.detail());
    return time == null ? ASK_SERVER : time;
  }

  /** Whether the target type of {@code setObject} asks for no conversion. */
  private static boolean isOwnType(Object value, Bound bound) {
    return bound.detail() == null
        && switch (bound.sqlType()) {
          case Types.BIGINT -> value instanceof Long || value instanceof Integer;
          case Types.INTEGER -> value instanceof Integer;
          case Types.VARCHAR -> value instanceof String;
          case Types.DATE -> value instanceof LocalDate;
          default -> false;
        };
  }

  private @Nullable Object literal(String text) {
    if (isWhole(text, 18)) {
      return Long.parseLong(text);
    }
    String string = syntax.stringValue(text);
    if (string != null) {
      return hasLoneSurrogate(string) ? ASK_SERVER : string;
    }
    if (text.equalsIgnoreCase("NULL")) {
      return null;
    }
    return DECIMAL.matcher(text).matches() ? new BigDecimal(text) : ASK_SERVER;
  }

  /** Whether the text is an optional minus sign and up to so many digits. */
  static boolean isWhole(String text, int mostDigits) {
    int start = text.startsWith("-") ? 1 : 0;
    if (text.length() == start || text.length() - start > mostDigits) {
      return false;
    }
    for (int i = start; i < text.length(); i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return true;
  }

  /** Connector/J can send a stream, or a string that it has no way to escape, as UTF-8 bytes. */
  boolean maySendAsBytes(Argument argument, String text) {
    if (settings.mariaDbDriver() || argument instanceof Literal) {
      return false;
    }
    boolean stream =
        argument instanceof Bound bound
            && !(bound.value() instanceof String && bound.setter() != Setter.CHARACTER_STREAM);
    return stream
        || (!syntax.has(Feature.BACKSLASH_ESCAPES)
            && text.chars().anyMatch(c -> c < ' ' || c == '\'' || c == '"' || c == '\\'));
  }

  private static boolean hasLoneSurrogate(String text) {
    return !Texts.asSent(text).equals(text);
  }
}
