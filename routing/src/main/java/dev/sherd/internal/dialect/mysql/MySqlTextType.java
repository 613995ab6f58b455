package dev.sherd.internal.dialect.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Fetched;
import dev.sherd.internal.sql.SqlState;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A char, varchar or text column. A lax server cuts a long value, so it is placed as cut. */
final class MySqlTextType extends MySqlValueType {
  private static final int TOO_LONG = 1406;

  private final MySqlTypeName type;
  private final MySqlCollation collation;
  private final boolean fixed;
  private final boolean readable;
  private final MySqlTextType partitionType;

  MySqlTextType(
      Column column, MySqlTypeName type, MySqlCollation collation, MySqlArguments arguments) {
    this(column, type, collation, arguments, false);
  }

  private MySqlTextType(
      Column column,
      MySqlTypeName type,
      MySqlCollation collation,
      MySqlArguments arguments,
      boolean readable) {
    super(column, arguments);
    this.type = type;
    this.collation = collation;
    this.fixed = type.name().equals("char");
    this.readable = readable;
    this.partitionType =
        readable ? this : new MySqlTextType(column, type, collation, arguments, true);
  }

  @Override
  public Category category() {
    return Category.TEXT;
  }

  /** CHAR drops trailing spaces, which matters only where the collation counts them. */
  @Override
  public String family() {
    return (fixed && !collation.pads() ? "char " : "text ") + collation.name();
  }

  @Override
  public ValueType forPartitions() {
    return partitionType;
  }

  @Override
  public boolean keepsOrder() {
    return collation.sortsByCodePoint() && !fixed;
  }

  @Override
  public boolean splitsInOrder() {
    return collation.keysSortAlike();
  }

  @Override
  public boolean weighsEachCharacter() {
    return collation.hasNoContractions();
  }

  @Override
  Object store(Object value, Argument argument, Evaluator backend) throws SQLException {
    String whole = whole(value, argument, backend);
    if (!readsBytesOf(whole)
        && (value instanceof byte[]
            || (value instanceof String && arguments.maySendAsBytes(argument, whole)))) {
      throw unpredictable(value, "It may reach the server as bytes. Make the column utf8mb4.");
    }
    String text = cut(whole);
    if (!collation.canHold(text, backend)) {
      throw incorrect(text, "only characters of " + collation.charset());
    }
    Object canonical = canonical(text, backend);
    if (canonical == null) {
      throw unpredictable(
          text,
          "Under "
              + collation.name()
              + " it may equal other texts. Give the partition column a binary collation, such as "
              + collation.charset()
              + "_bin.");
    }
    return canonical;
  }

  @Override
  Object compare(Object value, Argument argument, Evaluator backend) throws SQLException {
    // An expression in a wider character set may have imposed its own collation on the column.
    boolean overruled = argument instanceof Fetched && !collation.charset().equals("utf8mb4");
    if (!(value instanceof String text)
        || overruled
        || (!readsBytesOf(text) && arguments.maySendAsBytes(argument, text))
        || !collation.canHold(text, backend)) {
      return UNKNOWN;
    }
    return Objects.requireNonNullElse(canonical(text, backend), UNKNOWN);
  }

  private @Nullable Object canonical(String text, Evaluator backend) throws SQLException {
    String kept = fixed ? Texts.withoutTrailingSpaces(text) : text;
    return readable ? collation.readable(kept, backend) : collation.key(kept, backend);
  }

  private String decoded(byte[] bytes) throws SQLException {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw unpredictable(bytes, "Give a string.");
    }
  }

  /** Whether the column would read the text's UTF-8 bytes as that same text. */
  private boolean readsBytesOf(String text) {
    return switch (collation.charset()) {
      case "utf8mb4", "utf8mb3", "utf8" -> true;
      case "latin1", "ascii" -> text.chars().allMatch(c -> c <= Byte.MAX_VALUE);
      default -> false;
    };
  }

  private String cut(String text) throws SQLException {
    int mostBytes = type.mostBytes();
    if (mostBytes == 0) {
      boolean fits =
          text.length() <= type.size() || text.codePointCount(0, text.length()) <= type.size();
      return fits ? text : text.substring(0, text.offsetByCodePoints(0, type.size()));
    }
    if (text.length() * 4L > mostBytes && mostBytesOf(text) > mostBytes) {
      throw SqlState.exception(
          "Data too long for column '" + column.name() + "'", "22001", TOO_LONG, null);
    }
    return text;
  }

  private long mostBytesOf(String text) {
    return switch (collation.charset()) {
      case "utf8mb4", "utf8mb3", "utf8" -> text.getBytes(UTF_8).length;
      case "latin1", "ascii" -> text.length();
      default -> text.length() * 4L;
    };
  }

  private String whole(Object value, Argument argument, Evaluator backend) throws SQLException {
    return value instanceof byte[] bytes ? decoded(bytes) : asText(value, argument, backend);
  }

  @Override
  public Argument asStored(Argument argument, Evaluator backend) throws SQLException {
    return Argument.Bound.of(
        cut(whole(requireNonNull(arguments.received(argument, backend)), argument, backend)));
  }
}
