package dev.sherd.internal.metadata;

import dev.sherd.internal.backend.LastKeyUse;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.result.ColumnInfo;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/** A plan, with what its runs have learned. Thread-safe. */
public final class CachedPlan {
  private final Plan plan;
  private final SessionEffect effect;
  private final ServerCode code;
  private final LastKeyUse lastKey;
  private final ConcurrentMap<Template, List<ColumnInfo>> described = new ConcurrentHashMap<>();
  private final FanOutLatency latency = new FanOutLatency();
  private volatile boolean proven;
  private volatile boolean needsSnapshots;

  public CachedPlan(Plan plan, SessionEffect effect, ServerCode code, LastKeyUse lastKey) {
    this.code = code;
    this.lastKey = lastKey;
    this.plan = plan;
    this.effect = effect;
  }

  public Plan plan() {
    return plan;
  }

  public SessionEffect effect() {
    return effect;
  }

  public ServerCode code() {
    return code;
  }

  public LastKeyUse lastKey() {
    return lastKey;
  }

  /** Whether Sherd must look at the connections before and after each run. */
  public boolean isWatched() {
    return !code.equals(ServerCode.NONE) || lastKey != LastKeyUse.NONE;
  }

  public FanOutLatency latency() {
    return latency;
  }

  /** The result columns of statements over empty tables. */
  public ConcurrentMap<Template, List<ColumnInfo>> described() {
    return described;
  }

  /**
   * Whether it has run under an up-to-date catalog. If so, the names that the catalog lacks are
   * known to be plain tables on shard 0.
   */
  public boolean isProven() {
    return proven;
  }

  public void prove() {
    proven = true;
  }

  /** Whether a run has shown that its steps cannot rely on the gates' marks. */
  public boolean needsSnapshots() {
    return needsSnapshots;
  }

  public void noteNeedOfSnapshots() {
    needsSnapshots = true;
  }
}
