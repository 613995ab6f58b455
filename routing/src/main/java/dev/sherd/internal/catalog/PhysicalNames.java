package dev.sherd.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Syntax;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names under which shards store tables and indexes. A storage format. */
public final class PhysicalNames {
  /** PostgreSQL's limit, which is the tightest; one rule serves all backends. */
  private static final int LONGEST = 63;

  private static final int NAME_HASH_DIGITS = 12;
  private static final Pattern PLAIN_VALUE = Pattern.compile("[a-z0-9]{1,24}");
  private static final Pattern SUFFIX =
      Pattern.compile("(_[0-9a-f]{12})?__g\\d+(__p[a-z0-9]*(_[0-9a-f]{16})?)?");
  private static final Pattern PHYSICAL = Pattern.compile("(?is).+__g\\d+(__p\\w+)?");

  private PhysicalNames() {}

  public static String of(String logical, long generation, @Nullable PartitionId partition) {
    String suffix = "__g" + generation + (partition == null ? "" : "__p" + label(partition));
    if (logical.length() * 3 + suffix.length() <= LONGEST
        || bytes(logical) + suffix.length() <= LONGEST) {
      return logical + suffix;
    }
    String tail = "_" + hash(logical, NAME_HASH_DIGITS) + suffix;
    String stem = logical;
    while (bytes(stem) + tail.length() > LONGEST) {
      stem = stem.substring(0, stem.offsetByCodePoints(stem.length(), -1));
    }
    return stem + tail;
  }

  public static boolean isPhysical(String name) {
    return name.contains("__") && PHYSICAL.matcher(name).matches();
  }

  /** Replaces each physical name in a text by its logical one, which must be among those given. */
  static String toLogical(String text, Supplier<Stream<String>> logicalNames) {
    if (!text.contains("__g")) {
      return text;
    }
    StringBuilder out = new StringBuilder();
    Matcher suffix = SUFFIX.matcher(text);
    while (suffix.find()) {
      String hash = suffix.group(1);
      suffix.appendReplacement(out, "");
      if (hash != null) {
        Optional<String> whole =
            logicalNames
                .get()
                .filter(name -> hash.endsWith(hash(name, NAME_HASH_DIGITS)))
                .findFirst();
        out.append(whole.map(name -> remainder(name, out.toString())).orElse(hash));
      }
    }
    return suffix.appendTail(out).toString();
  }

  private static String remainder(String name, String endsWithStem) {
    int length = name.length();
    while (!endsWithStem.endsWith(name.substring(0, length))) {
      length--;
    }
    return name.substring(length);
  }

  /** What stands for a partition in names and keys: its value if that is short and plain. */
  public static String label(PartitionId partition) {
    String text = partition.text();
    if (text == null) {
      return Long.toString(partition.number()).replace('-', 'm');
    }
    if (PLAIN_VALUE.matcher(text).matches()) {
      return text;
    }
    String letters = Syntax.lowerAscii(text).replaceAll("[^a-z0-9]", "");
    return letters.substring(0, Math.min(8, letters.length())) + "_" + hash(text, 16);
  }

  private static int bytes(String text) {
    return text.getBytes(UTF_8).length;
  }

  private static String hash(String text, int digits) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return HexFormat.of().formatHex(digest, 0, digits / 2);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java platform has SHA-256", e);
    }
  }
}
