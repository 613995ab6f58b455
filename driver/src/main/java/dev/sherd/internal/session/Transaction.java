package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.WriterLock;
import dev.sherd.internal.cluster.Cluster;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.cluster.ShardErrors;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.sql.SqlState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One transaction over the shards that it touches. Each shard joins when it is first used. */
final class Transaction {
  private final Cluster cluster;
  private final SessionView view;
  private final Map<Link, Member> members = new LinkedHashMap<>();
  private final List<Mark> marks = new ArrayList<>();

  private final List<Setting> settings = new ArrayList<>();

  private Storage.@Nullable Unlock writerLock;
  private @Nullable SQLException failure;
  private boolean rolledBack;
  private long writes;

  private static final class Member {
    /** How many of the savepoints this shard has. It gets one only if it is used after it. */
    int savepoints;

    /** The number of its first write of rows; 0 if it has none. */
    long firstRows;

    boolean writes;
  }

  /**
   * A SET that a shard is sent as it joins.
   *
   * @param key null unless it outlasts a commit
   */
  record Setting(String sql, @Nullable String key) {}

  /** A savepoint. */
  private record Mark(String name, SessionView.Uncommitted view, int settings, long writes) {}

  Transaction(Cluster cluster, SessionView view) {
    this.cluster = cluster;
    this.view = view;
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
    Member member = members.get(link);
    if (member == null) {
      link.setAutoCommit(false);
      member = new Member();
      members.put(link, member);
      catchUp(link, member, settings);
    } else {
      catchUp(link, member, List.of());
    }
  }

  /** Sends savepoints and settings in their order, so that a rollback takes back the right ones. */
  private void catchUp(Link link, Member member, List<Setting> missed) throws SQLException {
    int sent = 0;
    for (; member.savepoints < marks.size(); member.savepoints++) {
      for (; sent < Math.min(missed.size(), marks.get(member.savepoints).settings); sent++) {
        link.execute(missed.get(sent).sql);
      }
      link.execute("SAVEPOINT sherd_" + member.savepoints);
    }
    for (; sent < missed.size(); sent++) {
      link.execute(missed.get(sent).sql);
    }
  }

  /** Takes the cluster's writer lock, where there is one. */
  void lockCluster() throws SQLException {
    WriterLock lock = cluster.backend().writerLock();
    if (lock != null && writerLock == null) {
      writerLock = lock.acquire();
      // As in one file, what has been read must still be current when the writing starts.
      for (Link link : members.keySet()) {
        link.run(cluster.backend().storage()::lockSchema);
      }
    }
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
    Member member = requireNonNull(members.get(link));
    if (rows && member.firstRows == 0) {
      Optional<Link> other =
          members.keySet().stream()
              .filter(each -> requireNonNull(members.get(each)).firstRows > 0)
              .findFirst();
      if (other.isPresent()) {
        requireSecondShard(other.get().shard(), link.shard());
      }
      member.firstRows = writes + 1;
    }
    member.writes = true;
  }

  /** Later writes were undone or never sent, so their shards do not count as written. */
  void forgetWritesAfter(long kept) {
    members.values().stream()
        .filter(member -> member.firstRows > kept)
        .forEach(member -> member.firstRows = 0);
  }

  private void requireSecondShard(int first, int second) throws SQLException {
    Options.CommitMode mode = cluster.options().commit();
    String problem =
        "This would write shard "
            + second
            + " in a transaction that has written shard "
            + first
            + ", ";
    if (mode == Options.CommitMode.SINGLE_SHARD) {
      throw SqlState.REFUSED.error(
          problem
              + "which sherd.commit=single_shard forbids. Write one distribution key in a"
              + " transaction.");
    }
    if (mode == Options.CommitMode.ATOMIC && cluster.atomicCommitObstacle() != null) {
      throw SqlState.REFUSED.error(
          problem
              + "and "
              + cluster.atomicCommitObstacle()
              + " Or set sherd.commit=sequential to commit shard by shard.");
    }
  }

  void savepoint(String name) {
    marks.add(new Mark(name, view.uncommitted(), settings.size(), writes));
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
    for (Map.Entry<Link, Member> entry : members.entrySet()) {
      if (entry.getValue().savepoints > position) {
        entry.getKey().execute("ROLLBACK TO SAVEPOINT sherd_" + position);
        entry.getValue().savepoints = position + 1;
      }
    }
    Mark mark = marks.get(position);
    marks.subList(position + 1, marks.size()).clear();
    settings.subList(mark.settings, settings.size()).clear();
    view.restore(mark.view);
    forgetWritesAfter(mark.writes);
    failure = null;
  }

  void release(int position) throws SQLException {
    for (Map.Entry<Link, Member> entry : members.entrySet()) {
      if (entry.getValue().savepoints > position) {
        entry.getKey().execute("RELEASE SAVEPOINT sherd_" + position);
        entry.getValue().savepoints = position;
      }
    }
    marks.subList(position, marks.size()).clear();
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
   * Commits shard by shard, in rising order, so that shard 0 records DDL before any other has it.
   */
  void commit() throws SQLException {
    if (failure != null && !rolledBack && ShardErrors.shardOf(failure) >= 0) {
      // As on one PostgreSQL server, where the application has seen the error that aborted it.
      rollback();
      return;
    }
    if (failure != null) {
      lose(failure);
    }
    requireUsable();
    List<Link> order = new ArrayList<>(members.keySet());
    order.sort(
        Comparator.comparing((Link link) -> !requireNonNull(members.get(link)).writes)
            .thenComparingInt(Link::shard));
    checkDeferred(
        order.stream().filter(link -> requireNonNull(members.get(link)).firstRows > 0).toList());
    List<Integer> committed = new ArrayList<>();
    for (Link link : order) {
      boolean wrote = requireNonNull(members.get(link)).writes;
      try {
        link.run(Connection::commit);
        committed.addAll(wrote ? List.of(link.shard()) : List.of());
        members.remove(link);
      } catch (SQLException e) {
        // A SELECT can write through a function, so only a lost reader of several is passed over.
        if (wrote || committed.isEmpty()) {
          rollback();
          throw commitFailure(e, link, committed);
        }
      }
    }
    // Only readers whose commit failed are left, and they have nothing to lose.
    end();
  }

  /**
   * A constraint must not fail on one shard after another has committed. The first judges itself.
   */
  private void checkDeferred(List<Link> writers) throws SQLException {
    try {
      for (int i = 1; i < writers.size(); i++) {
        writers.get(i).run(cluster.backend()::checkDeferred);
      }
    } catch (SQLException e) {
      rollback();
      throw e;
    }
  }

  private static SQLException commitFailure(
      SQLException error, Link link, List<Integer> committed) {
    if (committed.isEmpty() && !link.isClosed()) {
      return error;
    }
    String others =
        committed.isEmpty()
            ? "No other shard committed."
            : "Shards " + committed + " committed, and the others rolled back.";
    return SqlState.COMMIT_UNKNOWN.error(
        "The commit "
            + (link.isClosed() ? "may or may not have reached" : "failed on")
            + " shard "
            + link.shard()
            + ". "
            + others
            + " "
            + error.getMessage(),
        error);
  }

  /** Never fails: a connection that cannot roll back is closed, which does. */
  void rollback() {
    end();
    settings.clear();
    view.restore(SessionView.Uncommitted.NONE);
  }

  private void end() {
    for (Link link : members.keySet()) {
      try {
        link.run(Connection::rollback);
      } catch (SQLException e) {
        link.close();
      }
    }
    members.clear();
    marks.clear();
    Jdbc.discard(writerLock);
    writerLock = null;
  }
}
