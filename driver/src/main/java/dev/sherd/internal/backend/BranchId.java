package dev.sherd.internal.backend;

import dev.sherd.keygen.UuidKeys;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Names one shard's part of a transaction. Servers store it, so its text is a storage format.
 *
 * @param transaction 32 hex digits
 * @param holder the shard that has the decision
 */
public record BranchId(String transaction, int holder) {
  private static final Pattern STORED = Pattern.compile("([0-9a-f]{32}):(\\d{1,4})");

  public static BranchId random(int holder) {
    return new BranchId(UuidKeys.next().replace("-", ""), holder);
  }

  /** Null if Sherd did not write the text. */
  public static @Nullable BranchId fromStored(String text) {
    Matcher parts = STORED.matcher(text);
    return parts.matches() ? new BranchId(parts.group(1), Integer.parseInt(parts.group(2))) : null;
  }

  public String stored() {
    return transaction + ":" + holder;
  }
}
