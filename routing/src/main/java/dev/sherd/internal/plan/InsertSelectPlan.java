package dev.sherd.internal.plan;

/**
 * An INSERT of a query's rows.
 *
 * @param row inserts one of them, given as the arguments from {@code firstColumn} on
 * @param readsTarget whether the query must finish before the first row is written
 * @param upsertUsesRow whether its conflict clause has values of the row, so that rows go one by
 *     one
 */
public record InsertSelectPlan(
    ReadPlan query,
    InsertPlan row,
    int firstColumn,
    int width,
    boolean readsTarget,
    boolean upsertUsesRow)
    implements Plan.Step {}
