package dev.sherd.internal.catalog;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's shards and ring. It is stored only once they have changed or a move has begun.
 *
 * @param added the locations of the shards that came later, by number
 * @param move the one that is under way
 */
public record Topology(Ring ring, Map<Integer, String> added, @Nullable Move move)
    implements Entry {
  static final ObjectName NAME = new ObjectName("", "sherd_cluster");

  @Override
  public ObjectName name() {
    return NAME;
  }

  public Topology with(@Nullable Move other) {
    return new Topology(ring, added, other);
  }

  public Topology with(Ring other) {
    return new Topology(other, added, move);
  }

  public Topology withShard(String location) {
    Map<Integer, String> more = new TreeMap<>(added);
    more.put(ring.nextShard(), location);
    return new Topology(ring.withShard(), more, move);
  }
}
