package dev.sherd.internal.pool;

import dev.sherd.internal.backend.BehindPooler;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Undo;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The settings that one physical connection has now, and the means to change them. */
final class AppliedSettings {
  private final Connection connection;

  /** By key, what restores the value from before the first setting of that key. */
  private final Map<String, Undo> undos = new HashMap<>();

  private SessionState state = SessionState.DEFAULT;

  AppliedSettings(Connection connection) {
    this.connection = connection;
  }

  SessionState state() {
    return state;
  }

  /** If the backend refuses the setting, the state is as before. */
  void apply(Setting setting) throws SQLException {
    // The driver makes a transaction read-only as it begins it.
    if (connection instanceof BehindPooler pooled && !setting.key().equals(Setting.READ_ONLY)) {
      undos.put(setting.key(), pooled.adopt(setting));
      state = state.with(setting);
      return;
    }
    Undo undo = undos.containsKey(setting.key()) ? null : setting.save(connection);
    setting.applyTo(connection);
    if (undo != null) {
      undos.put(setting.key(), undo);
    }
    state = state.with(setting);
  }

  /** Takes back or replaces what differs. After a failure the state is unknown. */
  void become(SessionState wanted) throws SQLException {
    int kept = state.sharedWith(wanted);
    List<Setting> present = state.settings();
    for (int i = present.size() - 1; i >= 0; i--) {
      Undo undo = wanted.has(present.get(i).key()) ? null : undos.remove(present.get(i).key());
      if (undo != null) {
        undo.close();
        // A SET of the application's may have set the same thing under another key.
        kept = wanted.settings().stream().allMatch(Setting::isRestorable) ? kept : 0;
      }
    }
    for (Setting setting : wanted.settings().subList(kept, wanted.settings().size())) {
      apply(setting);
    }
    state = wanted;
  }

  /** Takes back all that can be, before the backend resets the rest. */
  void clear() throws SQLException {
    become(SessionState.DEFAULT);
  }

  /** The connection's settings amount to these, which are fewer. */
  void relabel(SessionState equivalent) {
    state = equivalent;
  }
}
