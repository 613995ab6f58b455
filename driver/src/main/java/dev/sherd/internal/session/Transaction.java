package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.WriterLock;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Commit;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.cluster.ShardErrors;
import dev.sherd.internal.cluster.StaleView;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One transaction over the shards that it touches. Each shard joins when it is first used. */
final class Transaction {
  private final Cluster cluster;
  private final SessionView view;
  private final boolean atomic;
  private final Options.CommitMode mode;
  private Commit commit;
  private LockWaits waits;

  /** For each shard, a catalog version that its snapshot is known to include. */
  private final Map<Link, Long> seen = new HashMap<>();

  /** For each, how many of the savepoints it has. It gets one only if it is used after it. */
  private final Map<Link, Integer> members = new LinkedHashMap<>();

  private final List<Mark> marks = new ArrayList<>();
  private final List<Setting> settings = new ArrayList<>();
  private final Set<Long> lockedCopies = new HashSet<>();
  private final Queue<Session.Work<?>> checks = new ArrayDeque<>();
  private Writers writers = Writers.NONE;
  private Storage.@Nullable Unlock writerLock;
  private @Nullable SQLException failure;
  private boolean rolledBack;
  private long writes;

  /**
   * A SET that a shard is sent as it joins.
   *
   * @param key null unless it outlasts a commit
   */
  record Setting(String sql, @Nullable String key) {}

  /** A savepoint. */
  private record Mark(String name, SessionView.Uncommitted view, int settings, Writers writers) {}

  /**
   * Begins with no shard.
   *
   * @param severalWriters whether it may come to write more than one
   */
  Transaction(Cluster cluster, SessionView view, Options.CommitMode mode, boolean severalWriters) {
    this.mode = mode;
    this.cluster = cluster;
    this.view = view;
    this.atomic =
        severalWriters
            && mode == Options.CommitMode.ATOMIC
            && cluster.atomicCommitObstacle() == null;
    this.commit = cluster.commits().begin(atomic);
    this.waits = new LockWaits(cluster);
  }

  /** They judge the rows as they are then, so a rollback to a savepoint need not forget any. */
  Queue<Session.Work<?>> checks() {
    return checks;
  }

  boolean hasFailed() {
    return failure != null;
  }

  LockWaits waits() {
    return waits;
  }

  /** The broadcast tables whose turn it holds. */
  Set<Long> lockedCopies() {
    return lockedCopies;
  }

  boolean has(Link link) {
    return members.containsKey(link);
  }

  Set<Link> links() {
    return members.keySet();
  }

  List<Setting> settings() {
    return settings;
  }

  /** Refuses to go on after a failure that the application has not yet rolled back. */
  void requireUsable() throws SQLException {
    if (failure == null && members.keySet().stream().anyMatch(Link::isClosed)) {
      lose(SqlState.CONNECTION_LOST.error("The connection to one of its shards was lost."));
    }
    if (failure != null) {
      throw rolledBack
          ? SqlState.ROLLED_BACK.error(
              "The transaction was rolled back on every shard by an earlier error. Call rollback()"
                  + " and run it again. The error: "
                  + failure.getMessage(),
              failure)
          : SqlState.TRANSACTION_FAILED.error(
              "The current transaction is aborted, and commands are ignored until it is rolled"
                  + " back.",
              failure);
    }
  }

  void join(Link link) throws SQLException {
    if (has(link)) {
      sendSavepoints(link, List.of());
      return;
    }
    link.setAutoCommit(false);
    members.put(link, 0);
    seen.put(link, cluster.view().catalogVersion(link.shard()));
    try {
      int early = marks.isEmpty() ? settings.size() : marks.get(0).settings;
      for (Setting setting : settings.subList(0, early)) {
        link.execute(setting.sql);
      }
      commit.joined(link);
      sendSavepoints(link, settings.subList(early, settings.size()));
    } catch (SQLException e) {
      // Otherwise the next statement would find a member that lacks some of this.
      members.remove(link);
      abort(link);
      throw e;
    }
  }

  /**
   * Sends savepoints and settings in their order, so that a rollback takes back the right ones.
   *
   * @param missed the last of the settings
   */
  private void sendSavepoints(Link link, List<Setting> missed) throws SQLException {
    int sent = settings.size() - missed.size();
    for (int next = requireNonNull(members.get(link)); next < marks.size(); next++) {
      for (; sent < marks.get(next).settings; sent++) {
        link.execute(settings.get(sent).sql);
      }
      link.execute("SAVEPOINT sherd_" + next);
      members.put(link, next + 1);
    }
    for (; sent < settings.size(); sent++) {
      link.execute(settings.get(sent).sql);
    }
  }

  /** A snapshot from before a move would miss the rows that came, and show those that went. */
  void requireSnapshotSince(long version, Link link, Settings state) throws SQLException {
    if (seen.getOrDefault(link, 0L) < version
        && (state.isolation(link) >= Connection.TRANSACTION_REPEATABLE_READ
            || !settings.isEmpty())) {
      long found = cluster.bookkeeping().versions(link).catalog();
      if (found < version) {
        throw new StaleView("Rows have been moved since this transaction took its snapshot.");
      }
      seen.put(link, found);
    }
  }

  /** As {@link #undoShards}, and gives up the writer lock too. */
  void restart() {
    undoShards();
    unlockCluster();
  }

  /** Goes back to before its first shard joined. Its savepoints and settings stay. */
  void undoShards() {
    leaveShards();
    view.restore(SessionView.Uncommitted.NONE);
    lockedCopies.clear();
    checks.clear();
    writers = Writers.NONE;
    failure = null;
    commit = cluster.commits().begin(atomic);
    waits = new LockWaits(cluster);
  }

  /** Takes the cluster's writer lock, where there is one. */
  void lockCluster() throws SQLException {
    WriterLock lock = cluster.backend().writerLock();
    if (lock != null && writerLock == null) {
      Storage.Unlock acquired = lock.acquire();
      try {
        cluster.commits().catchUpAll();
        writerLock = acquired;
      } finally {
        Jdbc.discard(writerLock == null ? acquired : null);
      }
      // As in one file, what has been read must still be current when the writing starts.
      for (Link link : members.keySet()) {
        link.run(cluster.backend().storage()::lockSchema);
      }
    }
  }

  boolean holdsWriterLock() {
    return writerLock != null;
  }

  /** Call it just before a write is sent. */
  void countWrite() {
    writes++;
  }

  /** Rises with each write. */
  long writes() {
    return writes;
  }

  /** Whether one of its statements asked for SERIALIZABLE. */
  boolean isSerializable() {
    return settings.stream()
        .anyMatch(setting -> setting.sql.toUpperCase(Locale.ROOT).contains("SERIALIZABLE"));
  }

  /** Notes a write on a link that has joined. */
  void noteWrite(Link link, boolean rows) throws SQLException {
    Writers more = rows ? writers.withRows(link.shard()) : writers.withSchema(link.shard());
    more.requireCommittable(cluster, mode, atomic);
    commit.willWrite(link);
    writers = more;
  }

  Writers writers() {
    return writers;
  }

  /** Later writes were never sent, so their shards do not count as written. */
  void forgetWritersSince(Writers earlier) {
    writers = earlier;
  }

  void savepoint(String name) {
    marks.add(new Mark(name, view.uncommitted(), settings.size(), writers));
  }

  /** The position of the latest savepoint of this name. */
  int find(String name) throws SQLException {
    for (int i = marks.size() - 1; i >= 0; i--) {
      if (marks.get(i).name.equals(name)) {
        return i;
      }
    }
    throw SqlState.UNKNOWN_SAVEPOINT.error(
        "There is no such savepoint in this transaction: " + name + ".");
  }

  void rollbackTo(int position) throws SQLException {
    waits.lift();
    lockedCopies.clear();
    commit.rolledBackToSavepoint();
    for (Map.Entry<Link, Integer> member : members.entrySet()) {
      if (member.getValue() > position) {
        member.getKey().execute("ROLLBACK TO SAVEPOINT sherd_" + position);
        member.setValue(position + 1);
      }
    }
    Mark mark = marks.get(position);
    marks.subList(position + 1, marks.size()).clear();
    settings.subList(mark.settings, settings.size()).clear();
    view.restore(mark.view);
    writers = mark.writers;
    failure = null;
  }

  void release(int position) throws SQLException {
    for (Map.Entry<Link, Integer> member : members.entrySet()) {
      if (member.getValue() > position) {
        member.getKey().execute("RELEASE SAVEPOINT sherd_" + position);
        member.setValue(position);
      }
    }
    marks.subList(position, marks.size()).clear();
  }

  /** Whether some shard's part did not survive the error. */
  boolean wasEndedBy(SQLException error) {
    return members.keySet().stream()
        .anyMatch(
            link -> link.isClosed() || cluster.backend().lostTransaction(link.connection(), error));
  }

  /** Lets nothing but a rollback follow, to a savepoint too. */
  void fail(SQLException cause) {
    failure = failure == null ? cause : failure;
  }

  /** Rolls back everywhere, and lets nothing but the application's own rollback follow. */
  void lose(SQLException cause) {
    rollback();
    failure = cause;
    rolledBack = true;
  }

  boolean isLost() {
    return rolledBack;
  }

  /**
   * Commits, or rolls back and fails.
   *
   * @param calledUserCode whether a query may have written through a function. Only shard 0 has
   *     tables that a function can name
   */
  void commit(boolean calledUserCode) throws SQLException {
    if (failure != null && !rolledBack && ShardErrors.shardOf(failure) >= 0) {
      // As on one PostgreSQL server, where the application has seen the error that aborted it.
      rollback();
      return;
    }
    if (failure != null) {
      lose(failure);
    }
    requireUsable();
    boolean done = false;
    try {
      for (Link link : members.keySet()) {
        if (link.shard() == 0
            && calledUserCode
            && atomic
            && cluster.backend().has(Backend.Trait.SERVER)) {
          writers = writers.withRows(0);
        }
        if (writers.rows().get(link.shard())
            && (!atomic || writers.rows().cardinality() == 1)
            && cluster.backend().has(Backend.Trait.DEFERS_CONSTRAINTS)) {
          waits.before(link, false);
        }
      }
      new Committer(cluster, commit, writers, members.keySet()).run(atomic);
      done = true;
    } finally {
      if (done) {
        end();
      } else {
        rollback();
      }
    }
  }

  /** Never fails: a connection that cannot roll back is closed, which does. */
  void rollback() {
    end();
    settings.clear();
    view.restore(SessionView.Uncommitted.NONE);
  }

  private void end() {
    leaveShards();
    marks.clear();
    unlockCluster();
  }

  private void leaveShards() {
    members.keySet().forEach(this::abort);
    waits.lift();
    members.clear();
  }

  private void unlockCluster() {
    Jdbc.discard(writerLock);
    writerLock = null;
  }

  private void abort(Link link) {
    try {
      commit.rollback(link);
    } catch (SQLException e) {
      link.close();
    }
  }
}
