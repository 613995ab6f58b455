package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.plan.text.Template;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An upsert that runs a row at a time, because Sherd must see what it does to an existing row or
 * may have to move that row.
 *
 * @param search null unless a global index, a foreign key or a move needs the old row
 * @param move null unless it may change a placement column
 * @param findUpdated without a search, selects the updated row, with slot 0 for its table; null if
 *     the statement returns the row
 */
public record Upsert(
    @Nullable Search search, @Nullable RowByRowPlan move, @Nullable Template findUpdated) {

  /**
   * How Sherd finds the conflicting row, which may lie in another physical table.
   *
   * @param plainHead with {@code plainTail}, the statement without its conflict clause
   * @param keys those whose conflicts the clause handles
   * @param assigned the columns that an update of the old row sets
   * @param copied those of them that it sets to the new row's value
   * @param asUpdate updates the old row and fires its triggers; null if there are none. From {@code
   *     firstValue} on it takes all the new row's columns, and then the old row's
   */
  public record Search(
      Template plainHead,
      Template plainTail,
      List<Index> keys,
      Set<String> assigned,
      Set<String> copied,
      int firstValue,
      @Nullable UpdateDeletePlan asUpdate) {}
}
