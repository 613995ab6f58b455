package dev.sherd.internal.pool;

import dev.sherd.internal.backend.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * The settings that a borrower wants its connection to have, in the order in which they were made.
 * Immutable.
 */
public record SessionState(List<Setting> settings) {
  /** As the backend's driver opens a connection. */
  public static final SessionState DEFAULT = new SessionState(List.of());

  public SessionState with(Setting setting) {
    List<Setting> all = new ArrayList<>(without(each -> each.key().equals(setting.key())).settings);
    all.add(setting);
    return new SessionState(List.copyOf(all));
  }

  public SessionState with(List<Setting> more) {
    SessionState state = this;
    for (Setting setting : more) {
      state = state.with(setting);
    }
    return state;
  }

  public SessionState without(Predicate<Setting> unwanted) {
    return new SessionState(settings.stream().filter(unwanted.negate()).toList());
  }

  boolean has(String key) {
    return settings.stream().anyMatch(setting -> setting.key().equals(key));
  }

  @SuppressWarnings("ReferenceEquality") // A session keeps one object until its state changes.
  boolean isSameAs(SessionState other) {
    return this == other || settings.equals(other.settings);
  }

  /** How many settings, from the first on, the two have in common. */
  int sharedWith(SessionState other) {
    int shared = 0;
    while (shared < Math.min(settings.size(), other.settings.size())
        && settings.get(shared).equals(other.settings.get(shared))) {
      shared++;
    }
    return shared;
  }

  /** Whether each setting can be taken back, or is replaced by one of the wanted state. */
  boolean canBecome(SessionState wanted) {
    return settings.stream().allMatch(each -> each.isRestorable() || wanted.has(each.key()));
  }
}
