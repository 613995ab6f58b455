package dev.sherd.internal.session;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.commit.CommitProtocol;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.ddl.parse.LayoutRules;
import dev.sherd.internal.diagnostics.Statistics;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.replica.Replicas;
import dev.sherd.internal.transaction.TransactionServices;

/** The parts of an open cluster that its logical connections share. Only the wiring makes one. */
public record ClusterServices(
    ClusterConfig config,
    Backend backend,
    Dialect dialect,
    LayoutRules rules,
    Workers workers,
    Statistics statistics,
    ConnectionPool pool,
    Metadata metadata,
    Replicas replicas,
    TransactionServices transactions) {
  public CommitProtocol commits() {
    return transactions.commits();
  }

  public Options options() {
    return config.options();
  }
}
