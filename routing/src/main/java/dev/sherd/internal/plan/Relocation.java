package dev.sherd.internal.plan;

import dev.sherd.internal.plan.text.Template;
import org.jspecify.annotations.Nullable;

/**
 * Moves a row that an upsert has changed in place and left where it does not belong.
 *
 * @param findUpdated selects that row, with slot 0 for its table; null if the upsert returns it
 */
public record Relocation(RowByRowPlan move, @Nullable Template findUpdated) {}
