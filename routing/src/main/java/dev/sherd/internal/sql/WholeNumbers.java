package dev.sherd.internal.sql;

import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the forms in which the backends write a whole number. */
public final class WholeNumbers {
  private static final Pattern FORMS =
      Pattern.compile("0x([0-9a-f]+)|0o([0-7]+)|0b([01]+)|([0-9]+)");
  private static final int[] RADIXES = {16, 8, 2, 10};

  private WholeNumbers() {}

  /**
   * Null if the text is none.
   *
   * @param radixes whether a prefix such as {@code 0x} makes a number, and not a string of bytes
   */
  public static @Nullable BigInteger parse(String literal, boolean radixes) {
    Matcher form = FORMS.matcher(Syntax.lowerAscii(literal).replace("_", ""));
    boolean matches = form.matches();
    for (int i = radixes ? 0 : RADIXES.length - 1; matches && i < RADIXES.length; i++) {
      if (form.group(i + 1) != null) {
        return new BigInteger(form.group(i + 1), RADIXES[i]);
      }
    }
    return null;
  }
}
