package dev.sherd.keygen;

import java.util.UUID;

/** Random keys that need no counter. */
public final class UuidKeys {
  private UuidKeys() {}

  /** A version 4 UUID from {@link java.security.SecureRandom}, in lower case with hyphens. */
  public static String next() {
    return UUID.randomUUID().toString();
  }
}
