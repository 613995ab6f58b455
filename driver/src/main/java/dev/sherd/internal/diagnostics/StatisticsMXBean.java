package dev.sherd.internal.diagnostics;

import java.util.Map;

/**
 * What this JVM has done on one open cluster, under the JMX name {@code dev.sherd:type=Cluster}.
 */
public interface StatisticsMXBean {
  /** The URL, without passwords. */
  String getUrl();

  /** The application's statements, by the costliest step that each took. A batch counts once. */
  Map<String, Long> getStatements();

  long getPlanCacheHits();

  long getPlanCacheMisses();

  /** The errors that each shard has raised, by its number. */
  Map<Integer, Long> getShardErrors();

  /** The commits that ended with SQLState 08007. */
  long getCommitsInDoubt();
}
