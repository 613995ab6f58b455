package dev.sherd.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.commit.Commit;
import dev.sherd.internal.metadata.CatalogOverlay;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The connections that have joined a transaction, with its savepoints and local settings. A shard
 * is sent those only when it is used, in the order in which they were made.
 */
final class Participants {
  /** For each connection, in the order of joining, how many of the savepoints it has been sent. */
  private final Map<ShardConnection, Integer> members = new LinkedHashMap<>();

  private final List<Savepoint> savepoints = new ArrayList<>();
  private final List<LocalSetting> settings = new ArrayList<>();

  /**
   * What a rollback to a savepoint restores.
   *
   * @param settings how many there were
   */
  record Savepoint(String name, int settings, CatalogOverlay overlay, WrittenShards written) {}

  Set<ShardConnection> connections() {
    return members.keySet();
  }

  List<LocalSetting> settings() {
    return settings;
  }

  /** Brings a connection in. If this fails, the caller must roll it back. */
  void join(ShardConnection connection, Commit commit) throws SQLException {
    connection.begin();
    int early = savepoints.isEmpty() ? settings.size() : savepoints.get(0).settings;
    send(connection, 0, early);
    commit.joined(connection);
    members.put(connection, 0);
    try {
      catchUp(connection, early);
    } catch (SQLException e) {
      // Otherwise the next statement would find a member that lacks some of this.
      members.remove(connection);
      throw e;
    }
  }

  /** Sends a member the savepoints that were set since it was last used. */
  void catchUp(ShardConnection connection) throws SQLException {
    catchUp(connection, settings.size());
  }

  private void catchUp(ShardConnection connection, int settingsSent) throws SQLException {
    int sent = settingsSent;
    for (int next = requireNonNull(members.get(connection)); next < savepoints.size(); next++) {
      sent = send(connection, sent, savepoints.get(next).settings);
      connection.execute("SAVEPOINT sherd_" + next);
      members.put(connection, next + 1);
    }
    send(connection, sent, settings.size());
  }

  private int send(ShardConnection connection, int from, int to) throws SQLException {
    for (int i = from; i < to; i++) {
      connection.execute(connection.scoped(settings.get(i).sql()));
    }
    return Math.max(from, to);
  }

  /** Returns its position. */
  int savepoint(String name, CatalogOverlay overlay, WrittenShards written) {
    savepoints.add(new Savepoint(name, settings.size(), overlay, written));
    return savepoints.size() - 1;
  }

  /** The position of the latest savepoint of this name. */
  int find(String name) throws SQLException {
    for (int i = savepoints.size() - 1; i >= 0; i--) {
      if (savepoints.get(i).name.equals(name)) {
        return i;
      }
    }
    throw SqlState.UNKNOWN_SAVEPOINT.error(
        "There is no such savepoint in this transaction: " + name + ".");
  }

  Savepoint rollbackTo(int position) throws SQLException {
    sendToHolders(position, ShardConnection::rollBackTo, position + 1);
    Savepoint savepoint = savepoints.get(position);
    savepoints.subList(position + 1, savepoints.size()).clear();
    settings.subList(savepoint.settings, settings.size()).clear();
    return savepoint;
  }

  void release(int position) throws SQLException {
    sendToHolders(position, ShardConnection::release, position);
    savepoints.subList(position, savepoints.size()).clear();
  }

  @FunctionalInterface
  private interface Command {
    void send(ShardConnection connection, String savepoint) throws SQLException;
  }

  private void sendToHolders(int position, Command command, int left) throws SQLException {
    for (Map.Entry<ShardConnection, Integer> member : members.entrySet()) {
      if (member.getValue() > position) {
        command.send(member.getKey(), "sherd_" + position);
        member.setValue(left);
      }
    }
  }
}
