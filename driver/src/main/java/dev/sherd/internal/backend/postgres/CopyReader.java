package dev.sherd.internal.backend.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.backend.ApiHost;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Splits the data of a COPY into rows, whatever pieces it comes in. Its syntax is all ASCII. */
final class CopyReader {
  static final String LETTERS = "bfnrtv";
  static final String CONTROLS = "\b\f\n\r\t\013";
  private static final Pattern ESCAPE =
      Pattern.compile("(?s)\\\\(?:([0-7]{1,3})|x(\\p{XDigit}{1,2})|(.))");

  private final CopyFormat format;
  private final ApiHost.Load load;
  private final boolean[] forceNull;
  private final boolean[] forceNotNull;

  /** The row so far, as it came, and where its fields end. */
  private byte[] line = new byte[256];

  private final int[] ends;
  private int length;
  private int fields;
  private boolean quoted;
  private boolean escaped;
  private boolean afterReturn;
  private boolean finished;
  private long lines;

  CopyReader(CopyStatement copy, ApiHost.Load load) throws SQLException {
    this.format = copy.format();
    this.load = load;
    this.forceNull = format.forces("FORCE_NULL", copy.columns());
    this.forceNotNull = format.forces("FORCE_NOT_NULL", copy.columns());
    this.ends = new int[copy.columns().size()];
  }

  void read(byte[] data, int from, int to) throws SQLException {
    if (line.length < length + to - from) {
      line = Arrays.copyOf(line, Math.max(2 * line.length, length + to - from));
    }
    for (int i = from; i < to && !finished; i++) {
      byte b = data[i];
      boolean secondOfPair = afterReturn && b == '\n';
      afterReturn = false;
      if (escaped) {
        escaped = false;
      } else if (format.csv ? quoted && b == format.escape && b != format.quote : b == '\\') {
        escaped = true;
      } else if (format.csv && b == format.quote) {
        quoted = !quoted;
      } else if (!quoted && (b == '\n' || b == '\r')) {
        afterReturn = b == '\r';
        if (!secondOfPair) {
          endRow();
        }
        continue;
      } else if (!quoted && b == format.delimiter) {
        ends[Math.min(fields++, ends.length - 1)] = length;
      }
      line[length++] = b;
    }
  }

  /** The last row needs no line break. */
  void end() throws SQLException {
    if (quoted) {
      throw malformed("a quote is not closed");
    }
    if (length > 0) {
      endRow();
    }
  }

  private void endRow() throws SQLException {
    finished = length == 2 && line[0] == '\\' && line[1] == '.';
    if (!finished && (lines > 0 || !format.header)) {
      if (fields != ends.length - 1) {
        throw malformed("it has " + (fields + 1) + " values for " + ends.length + " columns");
      }
      ends[fields] = length;
      @Nullable String[] row = new String[ends.length];
      for (int i = 0; i < row.length; i++) {
        row[i] = field(i, utf8(line, i == 0 ? 0 : ends[i - 1] + 1, ends[i]));
      }
      load.add(row);
    }
    lines++;
    length = 0;
    fields = 0;
  }

  private @Nullable String field(int column, String text) throws SQLException {
    if (text.equals(format.nullText)) {
      return forceNotNull[column] ? text : null;
    }
    if (!format.csv) {
      return text.indexOf('\\') < 0 ? text : unescape(text);
    }
    String value = text.indexOf(format.quote) < 0 ? text : unquote(text);
    return forceNull[column] && value.equals(format.nullText) ? null : value;
  }

  private String unquote(String text) {
    StringBuilder value = new StringBuilder();
    boolean inside = false;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      char next = i + 1 < text.length() ? text.charAt(i + 1) : 0;
      if (inside && c == format.escape && (next == format.quote || next == format.escape)) {
        value.append(text.charAt(++i));
      } else if (c == format.quote) {
        inside = !inside;
      } else {
        value.append(c);
      }
    }
    return value.toString();
  }

  /** An escape in digits stands for one byte, so several may make one character. */
  static String unescape(String text) throws SQLException {
    byte[] bytes =
        ESCAPE
            .matcher(new String(text.getBytes(UTF_8), ISO_8859_1))
            .replaceAll(escape -> Matcher.quoteReplacement(String.valueOf(meaning(escape))))
            .getBytes(ISO_8859_1);
    return utf8(bytes, 0, bytes.length);
  }

  private static char meaning(MatchResult escape) {
    if (escape.group(3) == null) {
      return (char)
          (0xff
              & (escape.group(1) != null
                  ? Integer.parseInt(escape.group(1), 8)
                  : Integer.parseInt(escape.group(2), 16)));
    }
    int letter = LETTERS.indexOf(escape.group(3));
    return letter < 0 ? escape.group(3).charAt(0) : CONTROLS.charAt(letter);
  }

  private static String utf8(byte[] bytes, int from, int to) throws SQLException {
    String text = new String(bytes, from, to - from, UTF_8);
    if (text.indexOf(0xFFFD) >= 0
        && !Arrays.equals(text.getBytes(UTF_8), Arrays.copyOfRange(bytes, from, to))) {
      throw SqlState.exception("The data of the COPY is not valid UTF-8.", "22021", 0, null);
    }
    return text;
  }

  private SQLException malformed(String reason) {
    return SqlState.exception(
        "Row " + (lines + 1) + " of the COPY is malformed: " + reason + ".", "22P04", 0, null);
  }
}
