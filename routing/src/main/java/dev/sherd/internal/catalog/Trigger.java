package dev.sherd.internal.catalog;

import java.util.Collection;
import java.util.Collections;
import java.util.List;

/**
 * A trigger of a distributed table. The backend has it on shard 0's stand-in, which no row reaches,
 * and Sherd fires it.
 *
 * @param columns those of UPDATE OF; empty for any
 * @param when its condition; empty if it has none
 * @param oldTable with {@code newTable}, the names of its transition tables; empty if it has none
 * @param stamps if all that it does is give columns values that depend on no row, those values
 */
public record Trigger(
    String name,
    boolean before,
    List<Event> events,
    List<String> columns,
    boolean eachRow,
    String when,
    Code code,
    List<String> arguments,
    String oldTable,
    String newTable,
    ForeignKey.Timing timing,
    Role role,
    List<Stamp> stamps) {

  /** What fires it. */
  public enum Event {
    INSERT,
    UPDATE,
    DELETE,
    TRUNCATE
  }

  /** Under which {@code session_replication_role} it fires. */
  public enum Role {
    ORIGIN,
    REPLICA,
    ALWAYS
  }

  /** One assignment, which an UPDATE can make in the trigger's place. */
  public record Stamp(String column, String value) {}

  /** Whether Sherd must see each row for it. */
  public boolean needsRows() {
    return eachRow || !oldTable.isEmpty() || !newTable.isEmpty();
  }

  /** The triggers that a write fires, in order, without those that {@link #stamps} replaces. */
  public static List<Trigger> fired(Table table, Event event, Collection<String> assigned) {
    List<Trigger> all = matching(table, event, assigned);
    return event != Event.UPDATE || stamps(table, assigned).isEmpty()
        ? all
        : all.stream().filter(each -> !each.eachRow).toList();
  }

  public static boolean needRows(Table table, Event event, Collection<String> assigned) {
    return fired(table, event, assigned).stream().anyMatch(Trigger::needsRows);
  }

  /** The assignments that do the work of all the row triggers of an UPDATE; empty if none can. */
  public static List<Stamp> stamps(Table table, Collection<String> assigned) {
    List<Trigger> ofRows =
        matching(table, Event.UPDATE, assigned).stream().filter(Trigger::needsRows).toList();
    List<Stamp> stamps = ofRows.stream().flatMap(each -> each.stamps.stream()).toList();
    // An assignment of the statement's own would fire a trigger that waits for its column.
    boolean replaceable =
        ofRows.stream().noneMatch(each -> each.stamps.isEmpty())
            && stamps.stream()
                .noneMatch(
                    stamp ->
                        table.triggers().stream()
                            .anyMatch(each -> each.columns.contains(stamp.column)));
    return replaceable ? stamps : List.of();
  }

  private static List<Trigger> matching(Table table, Event event, Collection<String> assigned) {
    if (table.triggers().isEmpty()) {
      return List.of();
    }
    return table.triggers().stream()
        .filter(each -> each.events.contains(event))
        .filter(
            each ->
                event != Event.UPDATE
                    || each.columns.isEmpty()
                    || !Collections.disjoint(each.columns, assigned))
        .toList();
  }
}
