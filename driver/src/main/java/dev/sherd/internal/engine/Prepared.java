package dev.sherd.internal.engine;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.metadata.CachedPlan;
import dev.sherd.internal.plan.KeyRequest;
import org.jspecify.annotations.Nullable;

/** A statement that is ready to run, with the plan that it last used. */
public final class Prepared {
  final Command command;
  final KeyRequest keys;

  /** What the plan was made from; while these are the same objects, it needs no look-up. */
  @Nullable Namespace namespace;

  @Nullable CachedPlan planned;

  @Nullable PointStatement point;

  Prepared(Command command, KeyRequest keys) {
    this.command = command;
    this.keys = keys;
  }

  @SuppressWarnings("ReferenceEquality") // A session keeps one namespace until it changes.
  boolean isPlannedIn(Namespace current) {
    return namespace == current;
  }

  public int parameterCount() {
    return command.argumentCount();
  }
}
