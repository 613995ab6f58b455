package dev.sherd.internal.catalog;

import java.util.List;

/**
 * A running job that moves rows. The catalog holds all that another JVM needs to resume it.
 *
 * @param id the catalog version that began it
 * @param owner the version at which the JVM that drives it took over
 */
public record Move(String job, long id, long owner, Phase phase, Goal goal) {
  /** How far it has got. */
  public enum Phase {
    /** The new layout's tables are there; or the keys that must move are being listed. */
    PREPARING,
    /** A SINGLE table has been given a physical name, and takes no writes. */
    LIFTED,
    COPYING,
    /** The rows that are about to change their place take no writes. */
    FROZEN,
    /** It has failed, and only its tables are left to drop. */
    ABANDONED
  }

  /** What it is to achieve. */
  public sealed interface Goal {}

  /**
   * Another layout for one table.
   *
   * @param target the table as it is to be
   * @param standIn the statements that made the table, if it has yet to get a stand-in
   */
  public record NewLayout(Table target, List<String> standIn) implements Goal {}

  /**
   * Other owners for some buckets.
   *
   * @param leaving the shard that is to leave the cluster then, or -1
   * @param first with {@code last}, bounds the buckets of its owner that move next
   */
  public record NewRing(Ring ring, int leaving, int first, int last) implements Goal {
    public boolean moves(int bucket, Ring now) {
      return ring.ownerOf(bucket) != now.ownerOf(bucket);
    }

    public boolean movesNext(int bucket, Ring now) {
      return bucket >= first
          && bucket <= last
          && now.ownerOf(bucket) == now.ownerOf(first)
          && moves(bucket, now);
    }
  }

  /** One more shard. */
  public record NewShard(String location) implements Goal {}

  public Move in(Phase next) {
    return new Move(job, id, owner, next, goal);
  }

  public Move towards(Goal other) {
    return new Move(job, id, owner, phase, other);
  }

  public Move ownedBy(long version) {
    return new Move(job, id, version, phase, goal);
  }

  public boolean isFrozen() {
    return phase == Phase.LIFTED || phase == Phase.FROZEN;
  }

  /**
   * Whether a table with no stand-in may be renamed at any moment, so that no JVM may trust its
   * cached catalog.
   */
  public boolean endsLeases() {
    return goal instanceof NewLayout && phase != Phase.COPYING;
  }

  /**
   * The log table, which records the keys of rows that are written during the move or are to move.
   */
  public ObjectName log(Table table) {
    return own(table, "sherd_log_");
  }

  /** The staging table, which holds copied rows on their new shard until it owns them. */
  public ObjectName stage(Table table) {
    return own(table, "sherd_stage_");
  }

  /** The table with one row on each shard, which names the JVM that owns the move. */
  public String ownerTable() {
    return PhysicalNames.of("sherd_mover", id, null);
  }

  private ObjectName own(Table table, String prefix) {
    return table.name().sibling(PhysicalNames.of(prefix + table.name().name(), id, null));
  }
}
