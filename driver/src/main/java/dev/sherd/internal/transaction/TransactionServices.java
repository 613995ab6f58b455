package dev.sherd.internal.transaction;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.backend.WriterLock;
import dev.sherd.internal.commit.CommitProtocol;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.diagnostics.Statistics;
import dev.sherd.internal.metadata.Metadata;

/** What all transactions of a cluster work with. */
public record TransactionServices(
    Options options,
    Backend backend,
    Metadata metadata,
    CommitProtocol commits,
    Statistics statistics) {
  TransactionRules rules() {
    return backend.transactions();
  }

  ConcurrencyControl concurrencyControl(Transaction transaction) {
    WriterLock lock = backend.writerLock();
    return lock != null
        ? new FileLocks(lock, backend.storage(), commits, transaction)
        : new ServerLocks(
            requireNonNull(backend.serverCommits()),
            metadata,
            options.deadlockTimeout(),
            new Snapshots(metadata, transaction));
  }
}
