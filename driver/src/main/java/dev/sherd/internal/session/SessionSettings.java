package dev.sherd.internal.session;

import dev.sherd.internal.backend.SessionSupport;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.pool.LoginRights;
import dev.sherd.internal.pool.SessionState;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Isolation;
import dev.sherd.internal.transaction.LocalSetting;
import dev.sherd.internal.transaction.TransactionManager;
import java.sql.SQLException;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A logical connection's settings, such as its isolation level and its SETs. Each connection that
 * it borrows is given them first.
 */
public final class SessionSettings {

  private static final Set<String> KEPT_BY_POOLS = Set.of(Setting.ISOLATION, Setting.READ_ONLY);

  /** The keys of settings that could keep a scratch connection from making its tables. */
  private static final Pattern FORBIDS_SCRATCH =
      Pattern.compile("read[ _-]only|query_only|transaction|isolation");

  private final Session session;
  private final Leases leases;
  private final TransactionManager transactions;
  private final SessionSupport backend;
  private final TransactionRules rules;
  private SessionState state;
  private @Nullable Long selectLimit;

  /** The state for which {@link #chosen} holds. */
  private @Nullable SessionState chosenIn;

  private boolean chosen;

  SessionSettings(Session session, Leases leases, SessionState initial) {
    this.session = session;
    this.leases = leases;
    this.transactions = session.transactions();
    this.backend = session.cluster().backend().sessions();
    this.rules = session.cluster().backend().transactions();
    this.state = initial;
  }

  SessionState state() {
    return state;
  }

  /** The most rows that a query with no LIMIT gives; null for all. */
  public @Nullable Long selectLimit() {
    return selectLimit;
  }

  void setSelectLimit(@Nullable Long rows) {
    selectLimit = rows;
  }

  SessionState forScratch() {
    return state.without(setting -> FORBIDS_SCRATCH.matcher(setting.key()).find());
  }

  /** The level of the open transaction, or else the session's. */
  public Isolation isolation() throws SQLException {
    Isolation known = transactions.knownIsolation();
    ShardConnection joined = transactions.firstParticipant();
    if (known != null) {
      return known;
    }
    return joined != null
        ? transactions.isolation(joined)
        : session.home().run(shard -> transactions.isolation(session.peek(shard)));
  }

  /** Whether the application has named the level in force, and not just taken the server's. */
  boolean choseIsolation() {
    if (chosenIn == null || !chosenIn.equals(state)) {
      chosenIn = state;
      chosen =
          backend.isolationIsAnOption()
              || state.settings().stream().anyMatch(each -> each.key().contains("isolation"));
    }
    return chosen || transactions.hasOwnIsolation();
  }

  /**
   * Whether rows that others have committed can stay hidden even from this transaction's writes.
   */
  public boolean writesInSnapshot() throws SQLException {
    return rules.writesSee() == TransactionRules.WritesSee.SNAPSHOT && isolation().keepsSnapshot();
  }

  public void setIsolation(int level) throws SQLException {
    configure(Setting.isolation(level));
    transactions.defaults().setIsolation(level);
  }

  public void setReadOnly(boolean on) throws SQLException {
    if (on != transactions.defaults().readOnly()) {
      for (Setting setting : backend.readOnly(on)) {
        // Any shard accepts it, and frameworks set it for each transaction, so none is asked.
        spread(setting, null);
      }
      transactions.defaults().setReadOnly(on);
    }
  }

  public void setSchema(@Nullable String name) throws SQLException {
    for (Setting setting : backend.schema(name)) {
      configure(setting);
    }
  }

  public void setNetworkTimeout(int millis) {
    session.limits().setNetworkTimeout(millis);
    leases.apply(session.limits());
  }

  /** Each shard's database has a name of its own, so there is nothing to switch to. */
  public void useDatabase(String name) throws SQLException {
    ClusterServices cluster = session.cluster();
    if (backend.canSwitchDatabase() && !cluster.dialect().isOwnDatabase(name)) {
      throw SqlState.REFUSED.error(
          "A cluster is one database, "
              + cluster.backend().databaseName()
              + ". Open another connection for "
              + name
              + ".");
    }
  }

  /**
   * Makes a setting for the session. A shard judges it now, so that its error does not come later.
   */
  public void configure(Setting setting) throws SQLException {
    ShardConnection joined = transactions.firstParticipant();
    spread(
        setting,
        joined != null
            ? apply(setting, joined.shard())
            : session.home().run(shard -> apply(setting, shard)));
    forgetWhatWasLearned();
  }

  private void spread(Setting setting, @Nullable ShardConnection done) throws SQLException {
    for (ShardConnection connection : leases.own()) {
      try {
        if (!connection.equals(done)) {
          apply(setting, connection.shard());
        }
      } catch (SQLException e) {
        if (!connection.isBroken()) {
          throw e;
        }
      }
    }
    remember(setting);
  }

  private ShardConnection apply(Setting setting, int shard) throws SQLException {
    try {
      ShardConnection connection = session.peek(shard);
      transactions.liftLockBounds();
      connection.apply(setting);
      if (connection.inTransaction() && !rules.settingsIgnoreTransactions()) {
        // It may be ignored there, or rolled back, and the pool would not know.
        connection.markDirty();
      }
      return connection;
    } catch (SQLException e) {
      throw transactions.failed(e);
    }
  }

  private void remember(Setting setting) {
    state = state.with(setting);
    if (setting.key().equals(Setting.RESET_ALL)) {
      // The list would otherwise grow with each variable that was ever set.
      UnaryOperator<SessionState> shortened =
          all ->
              all.without(
                  each ->
                      !each.equals(setting)
                          && !each.isRestorable()
                          && !Setting.KEPT_BY_RESET_ALL.contains(each.key()));
      state = shortened.apply(state);
      leases.own().forEach(connection -> connection.relabel(shortened));
    }
  }

  /**
   * Runs a SET of the session on every shard.
   *
   * @param key tells which earlier one it replaces
   */
  public void set(String key, String sql) throws SQLException {
    noteRole(sql);
    Setting setting = Setting.ofSql(key, sql);
    if (transactions.inTransaction() && rules.settingsAreTransactional()) {
      setLocal(new LocalSetting.Variable(sql, setting));
    } else {
      configure(setting);
    }
  }

  private void noteRole(String sql) throws SQLException {
    ClusterServices cluster = session.cluster();
    LoginRights rights = cluster.pool().loginRights();
    if (!rights.mayDiffer()) {
      rights.note(Tokens.of(sql, cluster.dialect().syntax()));
    }
  }

  /** Makes a setting for the transaction. Outside one it does nothing, as on one database. */
  public void setLocal(LocalSetting setting) throws SQLException {
    noteRole(setting.sql());
    if (transactions.inTransaction()) {
      transactions.requireUsable();
      if (!transactions.hasJoined()) {
        // Some shard must judge it now, or its error would come with a later statement.
        var unused = session.reserve(session.home().joinedOrAny(), sourceFor(setting));
      }
      transactions.set(setting);
      session.view().forgetSettings();
    }
  }

  /** A setting may be made by a query, which takes the transaction's snapshot. */
  private ServerChoice sourceFor(LocalSetting setting) throws SQLException {
    if (setting instanceof LocalSetting.Snapshot || !session.replicas().isActive()) {
      return ServerChoice.JOINED;
    }
    return isolation().keepsSnapshot() ? ServerChoice.CURRENT_REPLICA : ServerChoice.RECENT_REPLICA;
  }

  /** Keeps a SET of a transaction that has committed. A connection that refuses it is discarded. */
  void adopt(Setting setting) {
    for (ShardConnection connection : leases.own()) {
      try {
        connection.apply(setting);
      } catch (SQLException e) {
        connection.discard();
      }
    }
    remember(setting);
    forgetWhatWasLearned();
  }

  /** Ends an open transaction, and takes back all that a pool of the application's cannot. */
  public void reset() {
    transactions.reset();
    selectLimit = null;
    if (!leases.pinned().isEmpty()
        || !state.settings().stream().allMatch(each -> KEPT_BY_POOLS.contains(each.key()))) {
      state = state.without(setting -> !KEPT_BY_POOLS.contains(setting.key()));
      leases.startAfresh();
      forgetWhatWasLearned();
    }
  }

  /** As {@link #reset}, but for the isolation level too, as PostgreSQL's DISCARD ALL. */
  void discardAll() throws SQLException {
    if (transactions.inTransaction()) {
      SQLException error =
          SqlState.exception("DISCARD ALL cannot run inside a transaction.", "25001", 0, null);
      transactions.abortIfErrorsDo(error);
      throw error;
    }
    state = state.without(setting -> !setting.key().equals(Setting.READ_ONLY));
    leases.startAfresh();
    forgetWhatWasLearned();
  }

  private void forgetWhatWasLearned() {
    session.view().forgetSettings();
    transactions.defaults().forgetIsolation();
  }
}
