package dev.sherd.internal.constraint;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.IndexEntries;
import dev.sherd.internal.plan.RowImage;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.plan.text.Template;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.write.RowChange;
import dev.sherd.internal.write.RowListener;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Logs a table's writes for the move that is copying it, inside their transaction, and stops writes
 * to frozen rows. No writer can miss a move or a freeze, since each starts a new generation of the
 * table.
 */
public record MoveLog(StatementContext execution, Table table) {
  public static final RowListener LISTENER =
      (execution, table, changes) -> new MoveLog(execution, table).noteRows(changes);
  ;

  private @Nullable Move move() {
    return table.moveState().watched() ? execution.catalog().move() : null;
  }

  private void noteRows(List<RowChange> changes) throws SQLException {
    Move move = move();
    if (move == null) {
      return;
    }
    if (move.isFrozen() && !(move.goal() instanceof Move.NewRing)) {
      throw StaleCatalogException.frozen(table);
    }
    List<String> key = table.moveState().key();
    List<ShardSql> statements = new ArrayList<>();
    for (RowChange change : changes) {
      RowImage before = change.before();
      RowImage after = change.keeps(key) ? null : change.after();
      if (move.goal() instanceof Move.NewLayout layout) {
        if (after != null) {
          // A row that has no place in the new layout is refused now, or the move would fail.
          after.in(layout.target()).place();
        }
        for (RowImage row : Stream.of(before, after).filter(Objects::nonNull).toList()) {
          long number = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
          int shard = Math.max(0, row.place().shard());
          statements.add(insert(move, table, shard, number, key, row.values(key)));
        }
      } else if (table.distribution().kind() == Distribution.Kind.HASH) {
        if (before != null) {
          noteKey(move, table, before, table.distribution(), null);
        }
        if (after != null) {
          noteKey(move, table, after, table.distribution(), statements);
        }
      }
    }
    execution.shards().updates(statements, Access.WRITE);
  }

  void noteEntries(IndexEntries index, List<IndexEntries.Entry> entries, boolean added)
      throws SQLException {
    Move move = move();
    Distribution distribution = index.index().distribution();
    if (move != null
        && move.goal() instanceof Move.NewRing
        && distribution.kind() == Distribution.Kind.HASH) {
      List<ShardSql> statements = new ArrayList<>();
      for (IndexEntries.Entry entry : entries) {
        noteKey(move, index.entries(), entry.values(), distribution, added ? statements : null);
      }
      execution.shards().updates(statements, Access.WRITE);
    }
  }

  /** Rows are copied while they are frozen, so only a key that is new must be logged. */
  private void noteKey(
      Move move,
      Table stored,
      RowImage row,
      Distribution distribution,
      @Nullable List<ShardSql> log)
      throws SQLException {
    Move.NewRing goal = (Move.NewRing) move.goal();
    Ring ring = execution.ring();
    int bucket = row.bucket(distribution);
    if (move.isFrozen() && goal.movesNext(bucket, ring)) {
      throw StaleCatalogException.frozen(table);
    }
    if (log != null && goal.moves(bucket, ring)) {
      List<String> key = stored.distribution().columns();
      List<Argument> values = row.values(distribution.columns());
      log.add(insert(move, stored, ring.ownerOf(bucket), bucket, key, values));
    }
  }

  private ShardSql insert(
      Move move, Table stored, int shard, long number, List<String> key, List<Argument> values)
      throws SQLException {
    Syntax syntax = execution.syntax();
    List<Argument> arguments =
        new ArrayList<>(List.of(Argument.Bound.of(number), Argument.Bound.of(0L)));
    arguments.addAll(values);
    String markers =
        IntStream.range(0, arguments.size()).mapToObj(Tokens::marker).collect(joining(", "));
    String columns = Moves.NUMBER + ", " + Moves.ROWS + ", " + syntax.quoteNames(key);
    String sql =
        "INSERT INTO "
            + move.log(stored).quoted(syntax)
            + " ("
            + columns
            + ") VALUES ("
            + markers
            + ")";
    return Template.fill(shard, sql, arguments, move.log(stored), execution);
  }
}
