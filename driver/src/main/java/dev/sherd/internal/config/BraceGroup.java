package dev.sherd.internal.config;

import dev.sherd.internal.sql.Limits;
import dev.sherd.internal.sql.SqlState;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Expands the {@code {0..3}} or {@code {east,west}} of a URL. Several groups advance together.
 * Errors never quote the URL.
 */
final class BraceGroup {
  private static final Pattern RANGE = Pattern.compile("([0-9]+)\\.\\.([0-9]+)");

  private BraceGroup() {}

  static List<String> expand(String text) throws SQLException {
    int open = text.indexOf('{');
    int close = text.indexOf('}');
    if (open < 0 && close < 0) {
      return List.of(text);
    }
    if (open < 0 || close < open) {
      throw malformed("has a brace without its partner before the options");
    }
    if (text.lastIndexOf('{', close) != open) {
      throw malformed("has one brace group inside another");
    }
    String before = text.substring(0, open);
    String after = text.substring(close + 1);
    List<String> items = items(text.substring(open + 1, close));
    List<String> rest = expand(after);
    boolean last = after.indexOf('{') < 0;
    if (!last && rest.size() != items.size()) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL has brace groups of different lengths. They advance together, so each needs one entry for each shard.");
    }
    return IntStream.range(0, items.size())
        .mapToObj(i -> before + items.get(i) + rest.get(last ? 0 : i))
        .toList();
  }

  static boolean containsRange(String text) {
    int open = text.indexOf('{');
    int close = text.indexOf('}', open + 1);
    return open >= 0 && close >= 0 && RANGE.matcher(text.substring(open + 1, close)).matches();
  }

  private static List<String> items(String group) throws SQLException {
    Matcher range = RANGE.matcher(group.strip());
    if (range.matches()) {
      return range(range.group(1), range.group(2));
    }
    List<String> items =
        Arrays.stream(group.split(",", Limits.SHARDS + 1)).map(String::strip).toList();
    if (items.size() > Limits.SHARDS) {
      throw tooManyShards();
    }
    for (String item : items) {
      if (item.isEmpty()) {
        throw malformed("has an empty entry in its brace group");
      }
      // Two dots are in order only as a path's parent directory.
      if (item.replace("../", "").replace("..\\", "").contains("..")) {
        throw malformed("has a range that is not just two whole numbers");
      }
    }
    return items;
  }

  private static List<String> range(String from, String to) throws SQLException {
    BigInteger first = new BigInteger(from);
    BigInteger span = new BigInteger(to).subtract(first);
    if (span.signum() < 0) {
      throw malformed("has a range that runs backwards");
    }
    if (span.compareTo(BigInteger.valueOf(Limits.SHARDS)) >= 0) {
      throw tooManyShards();
    }
    int width = isPadded(from) || isPadded(to) ? Math.max(from.length(), to.length()) : 0;
    List<String> items = new ArrayList<>();
    for (int i = 0; i <= span.intValue(); i++) {
      String digits = first.add(BigInteger.valueOf(i)).toString();
      items.add("0".repeat(Math.max(0, width - digits.length())) + digits);
    }
    return items;
  }

  private static boolean isPadded(String number) {
    return number.length() > 1 && number.charAt(0) == '0';
  }

  private static SQLException malformed(String problem) {
    return SqlState.CANNOT_CONNECT.error(
        "The URL " + problem + ". Write one range such as {0..3} or one list such as {east,west}.");
  }

  private static SQLException tooManyShards() {
    return SqlState.PAST_LIMIT.error(
        "The URL names more than " + Limits.SHARDS + " shards, which is the limit. Name fewer.");
  }
}
