package dev.sherd.internal.plan;

import java.util.List;

/** Which generated keys the application asked for: none, the default ones, or given columns. */
public record KeyRequest(boolean wanted, List<String> names, List<Integer> positions) {
  public static final KeyRequest NONE = new KeyRequest(false, List.of(), List.of());
  public static final KeyRequest DEFAULT = new KeyRequest(true, List.of(), List.of());
}
