package dev.sherd.isolation;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Client;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/**
 * The classic anomalies of two or three transactions, after Adya and Kleppmann's Hermitage. Rows x
 * and y start at 10 and 20 on different shards, and z and w are keys on two more.
 *
 * <p>A step is a transaction's number and what it does: {@code x=11} writes, {@code x+1} adds,
 * {@code +z} inserts 30, {@code x?} reads, {@code sum?} and {@code big?} ask for the sum and for
 * how many values are 30 or more.
 */
enum Anomaly {
  DIRTY_WRITE(
      Level.READ_COMMITTED,
      Level.READ_COMMITTED,
      "1 x=11, 2 x=12, 1 y=21, 1 commit, 2 y=22, 2 commit",
      run -> run.is("12 21") || run.is("11 22")),
  ABORTED_READ(
      Level.READ_COMMITTED,
      Level.READ_COMMITTED,
      "1 x=101, 1 y=102, 2 sum?, 1 rollback, 2 sum?, 2 commit",
      run -> run.reads(2).stream().anyMatch(sum -> sum != 30)),
  INTERMEDIATE_READ(
      Level.READ_COMMITTED,
      Level.READ_COMMITTED,
      "1 x=101, 1 y=21, 2 x?, 1 x=11, 1 commit, 2 x?, 2 commit",
      run -> run.reads(2).contains(101L)),
  CIRCULAR_FLOW(
      Level.READ_COMMITTED,
      Level.READ_COMMITTED,
      "1 x=11, 2 y=22, 1 y?, 2 x?, 1 commit, 2 commit",
      run -> run.reads(1).contains(22L) && run.reads(2).contains(11L)),
  VANISHING_TRANSACTION(
      Level.READ_COMMITTED,
      Level.READ_COMMITTED,
      "1 x=11, 1 y=19, 2 x=12, 1 commit, 3 x?, 2 y=18, 3 y?, 2 commit, 3 commit",
      run -> run.reads(3).equals(List.of(11L, 20L))),
  PHANTOM(
      Level.REPEATABLE_READ,
      Level.REPEATABLE_READ,
      "1 x?, 2 +z, 2 x+1, 2 commit, 1 big?, 1 commit",
      run -> run.reads(1).equals(List.of(10L, 1L))),
  READ_SKEW(
      Level.REPEATABLE_READ,
      Level.REPEATABLE_READ,
      "1 x?, 2 x=12, 2 y=18, 2 commit, 1 y?, 1 commit",
      run -> run.reads(1).equals(List.of(10L, 18L))),
  LOST_UPDATE(
      Level.REPEATABLE_READ,
      Level.SERIALIZABLE,
      "1 x?, 1 y?, 2 x?, 2 y?, 1 y=21, 1 commit, 2 y=21, 2 commit",
      Interleaving::bothSawTheStartAndCommitted),
  WRITE_SKEW(
      Level.SERIALIZABLE,
      Level.SERIALIZABLE,
      "1 x?, 1 y?, 2 x?, 2 y?, 1 x=11, 2 y=21, 1 commit, 2 commit",
      Interleaving::bothSawTheStartAndCommitted),
  PREDICATE_SKEW(
      Level.SERIALIZABLE,
      Level.SERIALIZABLE,
      "1 big?, 2 big?, 1 +z, 2 +w, 1 commit, 2 commit",
      run -> run.committed(1, 2) && run.reads(1).equals(run.reads(2))),
  /** Fekete's: the reader sees the second writer and not the first, who must come before it. */
  READ_ONLY_SKEW(
      Level.SERIALIZABLE,
      Level.SERIALIZABLE,
      "1 sum?, 2 y+5, 2 commit, 3 x?, 3 y?, 3 commit, 1 x=0, 1 commit",
      run ->
          run.committed(1, 2, 3)
              && run.reads(1).contains(30L)
              && run.reads(3).equals(List.of(10L, 25L)));

  private final Level forbiddenByPostgres;
  private final Level forbiddenByInnoDb;
  private final String script;

  @SuppressWarnings("ImmutableEnumChecker") // It has no state.
  private final Predicate<Interleaving> shows;

  Anomaly(
      Level forbiddenByPostgres,
      Level forbiddenByInnoDb,
      String script,
      Predicate<Interleaving> shows) {
    this.forbiddenByPostgres = forbiddenByPostgres;
    this.forbiddenByInnoDb = forbiddenByInnoDb;
    this.script = script;
    this.shows = shows;
  }

  /** The weakest level at which the backend forbids it. */
  Level forbiddenAt(Backend backend) {
    return backend.pick(Level.SERIALIZABLE, forbiddenByPostgres, forbiddenByInnoDb);
  }

  /**
   * Runs its script on three connections.
   *
   * @param keys those of x, y, z and w
   * @param patience how long a step may take before the others go on without it
   */
  boolean occurs(List<Client> clients, List<Integer> keys, Level level, Duration patience)
      throws Exception {
    Interleaving run = new Interleaving(clients, keys);
    run.play(script, level, patience);
    return shows.test(run);
  }
}
