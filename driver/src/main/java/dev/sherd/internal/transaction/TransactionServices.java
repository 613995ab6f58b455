package dev.sherd.internal.transaction;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.backend.WriterLock;
import dev.sherd.internal.commit.CommitProtocol;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.diagnostics.Statistics;
import dev.sherd.internal.metadata.FanOutLatency;
import dev.sherd.internal.metadata.Metadata;
import dev.sherd.internal.transaction.deadlock.DeadlockDetector;
import dev.sherd.internal.transaction.deadlock.RowLocks;
import org.jspecify.annotations.Nullable;

/**
 * What all transactions of a cluster work with.
 *
 * @param detector null for files, whose writers cannot deadlock
 * @param readerCommits how long it takes to commit the shards that were only read
 */
public record TransactionServices(
    Options options,
    Backend backend,
    Metadata metadata,
    CommitProtocol commits,
    Statistics statistics,
    @Nullable DeadlockDetector detector,
    RowLocks rowLocks,
    Workers workers,
    FanOutLatency readerCommits) {
  TransactionRules rules() {
    return backend.transactions();
  }

  /** Whether transactions and readers use the shards' gates. */
  public boolean usesGates() {
    return options.visibility() != Options.Visibility.SHARD && commits.gates().isReady();
  }

  ConcurrencyControl concurrencyControl(Transaction transaction) {
    WriterLock lock = backend.writerLock();
    return lock != null
        ? new FileLocks(lock, backend.storage(), commits, transaction)
        : new ServerLocks(this, transaction);
  }
}
