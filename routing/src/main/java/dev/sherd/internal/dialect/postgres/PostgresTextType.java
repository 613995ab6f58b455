package dev.sherd.internal.dialect.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.dialect.postgres.PostgresArguments.Foreign;
import dev.sherd.internal.dialect.postgres.PostgresArguments.Padded;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A PostgreSQL string or enum column. Under a deterministic collation only the same characters are
 * equal, though {@code char(n)} ignores trailing spaces.
 */
final class PostgresTextType implements PostgresValueType {
  private enum Form {
    TEXT,
    VARCHAR,
    CHAR,
    ENUM
  }

  private final Form form;
  private final String type;
  private final int limit;
  private final boolean ordered;

  private PostgresTextType(Form form, String type, @Nullable Integer limit, boolean ordered) {
    this.form = form;
    this.type = type;
    this.limit = limit == null ? Integer.MAX_VALUE : limit;
    this.ordered = ordered;
  }

  static PostgresTextType ofText(boolean ordered) {
    return new PostgresTextType(Form.TEXT, "text", null, ordered);
  }

  static PostgresTextType ofVarchar(String type, @Nullable Integer limit, boolean ordered) {
    return new PostgresTextType(Form.VARCHAR, type, limit, ordered);
  }

  /** Unordered, since a bound's trailing spaces count if it is a text, and otherwise do not. */
  static PostgresTextType ofChar(String type) {
    return new PostgresTextType(Form.CHAR, type, null, false);
  }

  static PostgresTextType ofEnum(String type) {
    return new PostgresTextType(Form.ENUM, type, null, false);
  }

  @Override
  public Category category() {
    return Category.TEXT;
  }

  @Override
  public String family() {
    return switch (form) {
      case TEXT, VARCHAR -> "text";
      case CHAR -> "bpchar";
      case ENUM -> "enum " + type;
    };
  }

  @Override
  public boolean keepsOrder() {
    return ordered;
  }

  @Override
  public @Nullable Object store(Object value, Argument argument, Evaluator backend)
      throws SQLException {
    String text = value instanceof Long ? value.toString() : text(value);
    // Spaces past the limit are cut off silently, and the database's encoding says where that is.
    if (text == null || (text.endsWith(" ") && text.getBytes(UTF_8).length > limit)) {
      Object cast = PostgresArguments.cast(argument, type, backend);
      return cast == null ? null : text(cast);
    }
    return text;
  }

  @Override
  public @Nullable Object compare(Object value, Argument argument, Evaluator backend)
      throws SQLException {
    // Beside a char(n), a varchar column's own trailing spaces stop counting.
    String text = value instanceof Padded && form == Form.VARCHAR ? null : text(value);
    return text == null ? UNKNOWN : text;
  }

  private @Nullable String text(Object value) {
    if (value instanceof Padded padded) {
      return Texts.withoutTrailingSpaces(padded.text());
    }
    String text =
        form == Form.ENUM && value instanceof Foreign label
            ? label.text()
            : PostgresArguments.text(value);
    return text != null && form == Form.CHAR ? Texts.withoutTrailingSpaces(text) : text;
  }

  @Override
  public Argument asStored(Argument argument, Evaluator backend) throws SQLException {
    return form == Form.ENUM ? argument : Argument.Bound.of(stored(argument, backend));
  }
}
