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
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells a move of a table's writes, inside their transaction, and stops those to rows that are
 * frozen. No writer can be unaware of either, since each began with a new generation of the table.
 */
record MoveLog(StatementContext execution, Table table) {
  private @Nullable Move move() {
    return table.moveState().watched() ? execution.schema().catalog().move() : null;
  }

  void noteRows(List<RowChange> changes) throws SQLException {
    Move move = move();
    if (move == null || changes.isEmpty()) {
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
          statements.add(
              insert(
                  move,
                  table,
                  Math.max(0, row.place().shard()),
                  ThreadLocalRandom.current().nextLong(Long.MAX_VALUE),
                  key,
                  row.values(key)));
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
    write(statements);
  }

  void noteEntries(IndexEntries index, List<IndexEntries.Entry> entries, boolean coming)
      throws SQLException {
    Move move = move();
    if (move != null
        && move.goal() instanceof Move.NewRing
        && index.index().distribution().kind() == Distribution.Kind.HASH) {
      List<ShardSql> statements = new ArrayList<>();
      for (IndexEntries.Entry entry : entries) {
        noteKey(
            move,
            index.entries(),
            entry.values(),
            index.index().distribution(),
            coming ? statements : null);
      }
      write(statements);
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
      log.add(
          insert(
              move,
              stored,
              ring.ownerOf(bucket),
              bucket,
              stored.distribution().columns(),
              row.values(distribution.columns())));
    }
  }

  private ShardSql insert(
      Move move, Table stored, int shard, long number, List<String> key, List<Argument> values)
      throws SQLException {
    Syntax syntax = execution.namespace().syntax();
    List<Argument> arguments =
        new ArrayList<>(List.of(Argument.Bound.of(number), Argument.Bound.of(0L)));
    arguments.addAll(values);
    String sql =
        "INSERT INTO "
            + move.log(stored).quoted(syntax)
            + " ("
            + Moves.NUMBER
            + ", "
            + Moves.ROWS
            + ", "
            + syntax.quoteNames(key)
            + ") VALUES "
            + IntStream.range(0, arguments.size())
                .mapToObj(Tokens::marker)
                .collect(joining(", ", "(", ")"));
    return Template.fill(shard, sql, arguments, move.log(stored), execution);
  }

  private void write(List<ShardSql> statements) throws SQLException {
    if (!statements.isEmpty()) {
      execution.shards().updates(statements, Access.WRITE);
    }
  }
}
