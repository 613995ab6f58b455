package dev.sherd.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.WriteDependencies;
import dev.sherd.internal.exec.StatementControl;
import dev.sherd.internal.plan.KeyRequest;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.query.ReadGateway;
import dev.sherd.internal.query.Visibility;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.RepeatedRows;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.transaction.TransactionOptions;
import dev.sherd.internal.write.Streaming;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Loads rows a part at a time, as an INSERT would place them, in one transaction. */
public final class BulkLoad {
  /** A part costs a statement for each partition, index or parent that it meets. */
  private static final int MOST_ROWS = 20_000;

  /** With none of those, each shard has one stream for all parts. Small ones stay in the cache. */
  private static final int MOST_PLAIN_ROWS = 2_000;

  private static final int MOST_CHARACTERS = 4_000_000;

  private final Engine engine;
  private final Session session;
  private final Prepared insert;
  private final int width;
  private final int partRows;

  /** Whether a row may need a later one as its parent, so that all must go together. */
  private final boolean whole;

  private final List<Argument> values = new ArrayList<>();
  private long characters;
  private long rows;
  private boolean ownsTransaction;
  private boolean sending;
  private boolean ended;

  public BulkLoad(Engine engine, List<String> name, List<String> columns) throws SQLException {
    this.engine = engine;
    this.session = engine.session();
    this.width = columns.size();
    Table table = table(engine, name);
    Syntax syntax = session.cluster().dialect().syntax();
    this.whole = table.foreignKeys().stream().anyMatch(key -> key.parent().equals(table.name()));
    this.partRows =
        table.partitioning() == null
                && table.triggers().isEmpty()
                && WriteDependencies.trackedColumns(table).isEmpty()
            ? MOST_PLAIN_ROWS
            : MOST_ROWS;
    this.insert =
        engine.prepare(
            "INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE VALUES (%s)"
                .formatted(
                    name.stream().map(syntax::quoteName).collect(Collectors.joining(".")),
                    syntax.quoteNames(columns),
                    String.join(", ", Collections.nCopies(width, "?"))),
            KeyRequest.NONE);
  }

  public static Table table(Engine engine, List<String> name) throws SQLException {
    return engine.attempt(
        new StatementControl(),
        execution -> {
          // A stale list of columns would put values in the wrong ones.
          new ReadGateway(execution).require(Visibility.CURRENT_CATALOG, execution.anyShard());
          return execution.namespace().requireTable(name);
        });
  }

  /** Whether {@link #sendPart} is due before the next row. So the last part is never empty. */
  public boolean isFull() {
    return !whole && (characters > MOST_CHARACTERS || values.size() >= partRows * width);
  }

  public void add(@Nullable String[] row) {
    Values backend = session.cluster().backend().values();
    for (String value : row) {
      values.add(backend.untyped(value));
      characters += value == null ? 0 : value.length();
    }
  }

  public void sendPart() throws SQLException {
    if (!ended && !session.transactions().inTransaction()) {
      session.transactions().begin(TransactionOptions.NONE);
      ownsTransaction = true;
    }
    send(Streaming.PART);
    // Another statement would otherwise join a transaction that may never commit.
    sending = true;
    session.beforeNextUse(this::interrupt);
    sending = false;
  }

  private void interrupt() {
    if (!sending) {
      cancel();
    }
  }

  private void send(Streaming streaming) throws SQLException {
    if (ended) {
      throw SqlState.NOT_READY.error("The load was ended by an error or by another statement.");
    }
    RepeatedRows part = new RepeatedRows(requireNonNull(insert.command.shape()), width, values);
    sending = true;
    try {
      rows += values.isEmpty() ? 0 : engine.load(insert, part, streaming);
    } catch (SQLException | RuntimeException e) {
      cancel();
      throw e;
    } finally {
      sending = false;
    }
    values.clear();
    characters = 0;
  }

  public long finish() throws SQLException {
    send(Streaming.LAST_PART);
    ended = true;
    if (ownsTransaction) {
      session.transactions().commitIfOpen();
    }
    return rows;
  }

  public void cancel() {
    if (!ended) {
      session.transactions().participants().forEach(ShardConnection::cancelStream);
    }
    if (!ended && ownsTransaction) {
      session.transactions().rollbackIfOpen();
    } else if (!ended) {
      session
          .transactions()
          .abortIfErrorsDo(SqlState.CANCELLED.error("The load was not finished."));
    }
    ended = true;
  }
}
