package dev.sherd.internal.engine;

import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.session.ClusterServices;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** Attaches something, such as meters, to each cluster for as long as this JVM has that open. */
public final class ClusterWatch implements AutoCloseable {
  private static final Set<ClusterServices> OPEN =
      Collections.newSetFromMap(new IdentityHashMap<>());
  private static final Set<ClusterWatch> WATCHES = new HashSet<>();

  private final Predicate<ClusterConfig> wanted;
  private final Function<ClusterServices, Runnable> attach;
  private final IdentityHashMap<ClusterServices, Runnable> attached = new IdentityHashMap<>();

  private ClusterWatch(
      Predicate<ClusterConfig> wanted, Function<ClusterServices, Runnable> attach) {
    this.wanted = wanted;
    this.attach = attach;
  }

  /**
   * Begins with the clusters that are open already.
   *
   * @param attach returns what detaches again
   */
  public static synchronized ClusterWatch start(
      Predicate<ClusterConfig> wanted, Function<ClusterServices, Runnable> attach) {
    ClusterWatch watch = new ClusterWatch(wanted, attach);
    OPEN.forEach(watch::attachTo);
    WATCHES.add(watch);
    return watch;
  }

  static synchronized void opened(ClusterServices cluster) {
    OPEN.add(cluster);
    WATCHES.forEach(watch -> watch.attachTo(cluster));
  }

  static synchronized void closed(ClusterServices cluster) {
    OPEN.remove(cluster);
    WATCHES.forEach(
        watch -> Optional.ofNullable(watch.attached.remove(cluster)).ifPresent(Runnable::run));
  }

  private void attachTo(ClusterServices cluster) {
    if (wanted.test(cluster.config())) {
      attached.put(cluster, attach.apply(cluster));
    }
  }

  @Override
  public void close() {
    synchronized (ClusterWatch.class) {
      WATCHES.remove(this);
      attached.values().forEach(Runnable::run);
      attached.clear();
    }
  }
}
