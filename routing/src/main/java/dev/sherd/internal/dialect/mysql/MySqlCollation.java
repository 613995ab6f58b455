package dev.sherd.internal.dialect.mysql;

import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.sql.Argument.Bound;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Words;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which texts a MariaDB or MySQL collation calls equal.
 *
 * <p>A text's key is the first level of its WEIGHT_STRING, less the weights of trailing spaces if
 * the collation pads. Later levels are left out since their padding cannot be told apart; texts
 * that differ only there merely share a shard.
 */
final class MySqlCollation {
  /** In other character sets, some collations' weights disagree with their comparisons. */
  private static final Set<String> WEIGHED_CHARSETS = Words.of("utf8mb4 utf8mb3 utf8 latin1 ascii");

  /** No two ASCII characters form a contraction in these, so a text weighs what its parts do. */
  private static final Pattern UNTAILORED =
      Pattern.compile(
          "(general|general_mysql500|swedish|unicode|unicode_520)(_nopad)?_c[is]|(0900|uca1400(_nopad)?)_a[is]_c[is]");

  /** Characters that equal only themselves under any collation. */
  private static final Pattern DIGITS_AND_SEPARATORS = Pattern.compile("[0-9 :.-]*");

  private static final char FIRST = ' ';
  private static final char LAST = '~';
  private static final String PRINTABLE =
      IntStream.rangeClosed(FIRST, LAST)
          .mapToObj(Character::toString)
          .collect(Collectors.joining());

  private final String name;
  private final String charset;
  private final boolean binary;
  private final boolean pads;
  private final boolean untailored;
  private final boolean severalLevels;
  private final String convertSql;
  private final String weightSql;
  private volatile @Nullable Alphabet alphabet;

  /**
   * The weights of the printable ASCII characters, or of the space alone if that is all there is.
   */
  private static final class Alphabet {
    final byte[] weights;
    final int width;
    final Map<ByteBuffer, Character> characters = new HashMap<>();

    Alphabet(byte[] weights, int count) {
      this.weights = weights;
      this.width = weights.length / count;
      for (int i = 0; i < count; i++) {
        // Of the characters with one weight, a lower-case letter stands for all.
        characters.merge(
            ByteBuffer.wrap(weights, i * width, width),
            (char) (FIRST + i),
            (earlier, later) -> Character.isLowerCase(later) ? later : earlier);
      }
    }
  }

  MySqlCollation(String name, boolean mariaDb) {
    this.name = name;

    this.charset = charsetOf(name);
    this.binary = name.endsWith("_bin");
    this.pads = !name.contains("_nopad") && !name.contains("_0900_");
    String rules = name.substring(Math.min(name.length(), charset.length() + 1));
    this.untailored =
        UNTAILORED.matcher(rules).matches()
            && (!rules.startsWith("swedish") || charset.equals("latin1"));
    this.severalLevels = name.matches(".*_(as_c[is]|ai_cs).*");
    // The inner conversion reads a string that the driver sent as bytes.
    this.convertSql = "CONVERT(CONVERT(?1 USING utf8mb4) USING " + charset + ")";
    this.weightSql =
        "WEIGHT_STRING(" + convertSql + " COLLATE " + name + (mariaDb ? " LEVEL 1)" : ")");
  }

  static String charsetOf(String collation) {
    return collation.substring(0, Math.max(0, collation.indexOf('_')));
  }

  String name() {
    return name;
  }

  String charset() {
    return charset;
  }

  boolean pads() {
    return pads;
  }

  boolean isHashable() {
    return name.matches("\\w+_\\w+") && (binary || WEIGHED_CHARSETS.contains(charset));
  }

  boolean sortsByCodePoint() {
    return binary && !pads && charset.startsWith("utf8");
  }

  /**
   * Whether keys sort as the collation does. Weights always do, and a binary collation's text does
   * if its bytes are UTF-8.
   */
  boolean keysSortAlike() {
    return !binary || charset.startsWith("utf8") || charset.equals("ascii");
  }

  boolean hasNoContractions() {
    return binary || untailored;
  }

  /** Whether the character set has every character of the text. */
  boolean canHold(String text, Evaluator backend) throws SQLException {
    if (charset.equals("utf8mb4")
        || (isPrintableAscii(text) && WEIGHED_CHARSETS.contains(charset))) {
      return true;
    }
    if (charset.startsWith("utf8")) {
      return text.codePointCount(0, text.length()) == text.length();
    }
    return text.equals(
        backend.evaluate("CONVERT(" + convertSql + " USING utf8mb4)", Bound.of(text)).value());
  }

  /** The canonical form for hashing. */
  Object key(String text, Evaluator backend) throws SQLException {
    return binary ? unpadded(text) : weights(unpadded(text), backend);
  }

  /**
   * A text that is the same for all texts equal to this one and for no other; null if none is
   * known.
   */
  @Nullable String readable(String padded, Evaluator backend) throws SQLException {
    String text = unpadded(padded);
    if (binary) {
      return text;
    }
    if (!untailored) {
      return DIGITS_AND_SEPARATORS.matcher(text).matches() ? text : null;
    }
    if (severalLevels) {
      return !isPrintableAscii(text) ? null : name.endsWith("_ci") ? Syntax.lowerAscii(text) : text;
    }
    // Reading the weights back as ASCII folds accents too.
    Alphabet known = alphabet(backend);
    ByteBuffer weights = weights(text, backend);
    StringBuilder folded = new StringBuilder();
    for (int i = 0; i < weights.limit(); i += known.width) {
      Character c = known.characters.get(weights.slice(i, known.width));
      if (c == null) {
        return null;
      }
      folded.append(c.charValue());
    }
    return folded.toString();
  }

  private String unpadded(String text) {
    return pads ? Texts.withoutTrailingSpaces(text) : text;
  }

  private ByteBuffer weights(String text, Evaluator backend) throws SQLException {
    Alphabet known = alphabet(backend);
    int width = known.width;
    byte[] weights;
    if (untailored && isPrintableAscii(text)) {
      weights = new byte[text.length() * width];
      for (int i = 0; i < text.length(); i++) {
        System.arraycopy(
            known.weights, (text.charAt(i) - FIRST) * width, weights, i * width, width);
      }
    } else {
      weights = ask(text, backend);
    }
    // Other characters, such as the no-break space, can weigh what a space does.
    int end = weights.length;
    while (pads
        && end >= width
        && Arrays.equals(weights, end - width, end, known.weights, 0, width)) {
      end -= width;
    }
    return ByteBuffer.wrap(weights, 0, end);
  }

  private Alphabet alphabet(Evaluator backend) throws SQLException {
    Alphabet known = alphabet;
    if (known == null) {
      String sample = untailored ? PRINTABLE : " ";
      byte[] weights = ask(sample, backend);
      if (weights.length == 0 || weights.length % sample.length() != 0) {
        throw noWeights();
      }
      known = new Alphabet(weights, sample.length());
      alphabet = known;
    }
    return known;
  }

  private byte[] ask(String text, Evaluator backend) throws SQLException {
    if (text.isEmpty()) {
      return new byte[0];
    }
    if (!(backend.evaluate(weightSql, Bound.of(text)).value() instanceof byte[] weights)) {
      throw noWeights();
    }
    // MySQL ends a level with a zero weight.
    for (int i = 0; severalLevels && i + 1 < weights.length; i += 2) {
      if (weights[i] == 0 && weights[i + 1] == 0) {
        return Arrays.copyOf(weights, i);
      }
    }
    return weights;
  }

  private SQLException noWeights() {
    return SqlState.REFUSED.error(
        "The server gave no usable weights for a key under "
            + name
            + ". Use a shorter key, or the collation "
            + charset
            + "_bin.");
  }

  private static boolean isPrintableAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < FIRST || text.charAt(i) > LAST) {
        return false;
      }
    }
    return true;
  }
}
