package dev.sherd.internal.session;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A logical connection's state, such as its isolation level and its SETs, which every shard gets.
 */
public final class Settings {
  private final Session session;
  private final Cluster cluster;
  private final Links links;
  private boolean readOnly;
  private Options.CommitMode commitMode;

  /** Negative until a shard has been asked. */
  private int isolation = -1;

  Settings(Session session, Cluster cluster, Links links) {
    this.session = session;
    this.cluster = cluster;
    this.links = links;
    this.commitMode = cluster.options().commit();
  }

  Options.CommitMode commitMode() {
    return commitMode;
  }

  /** For Sherd's own work, between transactions. */
  public void setCommitMode(Options.CommitMode mode) {
    commitMode = mode;
  }

  public int isolation() throws SQLException {
    return isolation < 0 ? isolation(session.peek(session.anyShard())) : isolation;
  }

  int isolation(Link any) throws SQLException {
    if (isolation < 0) {
      isolation = any.call(Connection::getTransactionIsolation);
    }
    return isolation;
  }

  public void setIsolation(int level) throws SQLException {
    configure(Links.ISOLATION, connection -> connection.setTransactionIsolation(level));
  }

  public boolean readOnly() {
    return readOnly;
  }

  /** Sherd refuses writes itself, since sqlite-jdbc cannot switch an open connection. */
  public void setReadOnly(boolean on) throws SQLException {
    if (on != readOnly && cluster.backend().has(Backend.Trait.SERVER)) {
      configure(Links.READ_ONLY, connection -> connection.setReadOnly(on));
    }
    readOnly = on;
  }

  public void requireWritable() throws SQLException {
    if (readOnly) {
      throw SqlState.READ_ONLY.error("The connection is read-only, so it cannot write.");
    }
  }

  /** Applies a setting to the open shards now, and to the others as they are opened. */
  public void configure(String key, ConnectionSetting setting) throws SQLException {
    links.firstReachable();
    for (Link link : links.ofMembers()) {
      try {
        unlimited(session.peek(link.shard())).run(setting::applyTo);
      } catch (SQLException e) {
        if (!link.isClosed()) {
          throw session.failed(e);
        }
      }
    }
    links.remember(key, setting);
    forgetWhatWasLearned();
  }

  /**
   * Runs a SET on every shard.
   *
   * @param key tells which earlier one it replaces; null if it holds for the transaction only
   */
  public void set(String sql, @Nullable String key) throws SQLException {
    // PostgreSQL takes any SET back with its transaction.
    if (session.inTransaction() && (key == null || cluster.dialect().has(Dialect.Trait.SCHEMAS))) {
      setInTransaction(new Transaction.Setting(sql, key));
    } else if (key != null) {
      configure(key, connection -> Jdbc.execute(connection, sql));
    }
  }

  private void setInTransaction(Transaction.Setting setting) throws SQLException {
    Transaction current = session.begin();
    current.requireUsable();
    if (!session.hasJoined() && !setting.sql().toUpperCase(Locale.ROOT).contains("TRANSACTION")) {
      // Some shard must judge it now, or its error would come with a later statement.
      session.link(session.anyShard(), Session.Access.READ);
    }
    for (Link link : List.copyOf(current.links())) {
      unlimited(session.link(link.shard(), Session.Access.READ)).execute(setting.sql());
    }
    current.settings().add(setting);
    session.view().forgetSettings();
  }

  /** A SET may change a lock time-out, so Sherd's own bound comes off first. */
  private Link unlimited(Link link) {
    if (session.hasJoined()) {
      session.begin().waits().lift();
    }
    return link;
  }

  /** The SETs of the open transaction. */
  public List<String> ofTransaction() {
    return session.inTransaction()
        ? session.begin().settings().stream().map(Transaction.Setting::sql).toList()
        : List.of();
  }

  /** Ends an open transaction and takes back the settings that SQL made. */
  public void reset() throws SQLException {
    session.end(false);
    if (links.forgetSettings()) {
      forgetWhatWasLearned();
    }
  }

  /** Each shard's database has a name of its own, so there is nothing to switch to. */
  public void useDatabase(String name) throws SQLException {
    boolean switches =
        !cluster.dialect().has(Dialect.Trait.SCHEMAS)
            && cluster.backend().has(Backend.Trait.SERVER);
    if (switches && !cluster.dialect().isOwnDatabase(name)) {
      throw SqlState.REFUSED.error(
          "A cluster is one database, "
              + cluster.backend().databaseName()
              + ". Open another connection for "
              + name
              + ".");
    }
  }

  private void forgetWhatWasLearned() {
    session.view().forgetSettings();
    isolation = -1;
  }

  /**
   * Whether rows that others have committed can stay hidden even from this transaction's writes.
   */
  public boolean writesInSnapshot() throws SQLException {
    return cluster.backend().has(Backend.Trait.WRITES_IN_SNAPSHOT)
        && (ofTransaction().stream()
                .anyMatch(sql -> sql.matches("(?is).*(REPEATABLE|SERIALIZABLE).*"))
            || isolation() >= Connection.TRANSACTION_REPEATABLE_READ);
  }
}
