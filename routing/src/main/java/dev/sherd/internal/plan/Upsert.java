package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.plan.text.Template;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An upsert on a table whose changes Sherd must see. Sherd searches for the conflicting row itself,
 * since it may lie in another physical table.
 *
 * @param plainHead with {@code plainTail}, the statement without its conflict clause
 * @param keys those whose conflicts the clause handles
 * @param assigned the columns that an update of the old row sets
 * @param copied those of them that it sets to the new row's value
 * @param move null unless it sets a placement column
 */
public record Upsert(
    Template plainHead,
    Template plainTail,
    List<Index> keys,
    Set<String> assigned,
    Set<String> copied,
    @Nullable RowByRowPlan move) {}
