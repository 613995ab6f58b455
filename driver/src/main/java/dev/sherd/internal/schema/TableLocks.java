package dev.sherd.internal.schema;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.change.WriteFence;
import dev.sherd.internal.ddl.move.Moves;
import dev.sherd.internal.exec.NamedTableLocks;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;

/**
 * MariaDB's and MySQL's LOCK TABLES. The backend's own would keep the connection from Sherd's
 * tables. So a named lock stands for it, and a schema change makes every JVM wait for that.
 */
public record TableLocks(StatementContext execution) {
  /** Returns false if the statement is left to shard 0, since it has no distributed table. */
  public boolean run(Tokens statement) throws SQLException {
    execution.freshness().reliesOn(0);
    execution.freshness().checkAbsences();
    execution.freshness().changesCatalog();
    Map<ObjectName, Table.Lock> wanted = statement.get(0).is("LOCK") ? wanted(statement) : Map.of();
    unlock();
    if (wanted.isEmpty()) {
      return false;
    }
    Session session = execution.session();
    SchemaChanger.of(session).commitImplicitly();
    session.allowFor(SessionEffect.KEEPS_STATE, session.peek(0));
    NamedTableLocks locks = new NamedTableLocks(execution);
    List<Table> tables =
        execution.catalog().tables().stream()
            .filter(table -> wanted.containsKey(table.name()))
            .sorted(Comparator.comparingLong(Table::id))
            .toList();
    try {
      for (Table table : tables) {
        locks.take(table);
      }
      mark(wanted);
    } catch (SQLException e) {
      tables.forEach(table -> Jdbc.discard(() -> locks.release(table)));
      throw e;
    }
    return true;
  }

  private Map<ObjectName, Table.Lock> wanted(Tokens statement) throws SQLException {
    TokenReader in = new TokenReader(statement);
    in.moveTo(2);
    Map<ObjectName, Table.Lock> wanted = new HashMap<>();
    String other = null;
    boolean listed = false;
    do {
      List<String> name = in.qualifiedName();
      int start = in.position();
      in.skipElement();
      Table.Lock lock =
          statement.words(in.since(start)).contains(" WRITE") ? Table.Lock.WRITE : Table.Lock.READ;
      Entry entry = execution.namespace().listed(name);
      if (entry instanceof Table table && table.hasStandIn()) {
        wanted.merge(table.name(), lock, BinaryOperator.maxBy(Comparator.naturalOrder()));
      } else {
        other = String.join(".", name);
        listed |= entry instanceof Entry.View;
      }
    } while (in.accept(","));
    if (other != null && (listed || !wanted.isEmpty())) {
      throw SqlState.REFUSED.error(
          "LOCK TABLES takes either distributed tables or plain ones, and "
              + other
              + " is not the former. Lock the tables of one kind.");
    }
    return wanted;
  }

  private void unlock() throws SQLException {
    NamedTableLocks locks = new NamedTableLocks(execution);
    List<Table> held = new ArrayList<>();
    for (Table table : execution.catalog().tables()) {
      if (table.lock() != Table.Lock.NONE && locks.holds(table)) {
        held.add(table);
      }
    }
    try {
      if (!held.isEmpty()) {
        mark(held.stream().collect(Collectors.toMap(Table::name, table -> Table.Lock.NONE)));
      }
    } finally {
      held.forEach(table -> Jdbc.discard(() -> locks.release(table)));
    }
  }

  /** Taking a lock renames the tables, which waits for the transactions that use them. */
  private void mark(Map<ObjectName, Table.Lock> locks) throws SQLException {
    SchemaChanger.of(execution.session())
        .change(
            () -> {
              Catalog catalog = execution.session().view().schema().catalog();
              List<Step> steps = new ArrayList<>();
              List<Step> undo = new ArrayList<>();
              List<Entry> entries = new ArrayList<>();
              for (Table table : catalog.tables()) {
                Table.Lock lock = locks.get(table.name());
                if (lock == Table.Lock.NONE) {
                  entries.add(table.withLock(lock));
                } else if (lock != null) {
                  Moves.requireIdle(catalog);
                  Table next = table.withLock(lock).withName(table.name(), table.generation() + 1);
                  steps.add(WriteFence.rename(table, next, execution.syntax()));
                  undo.add(WriteFence.rename(next, table, execution.syntax()));
                  entries.add(next);
                }
              }
              return SchemaChange.of(new SchemaChange.Effects(steps, undo, entries));
            });
  }
}
