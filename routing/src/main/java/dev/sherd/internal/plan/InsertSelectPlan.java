package dev.sherd.internal.plan;

/**
 * An INSERT of a query's rows.
 *
 * @param row inserts one of them, given as the arguments from {@code firstColumn} on
 * @param readsTarget whether the query must finish before the first row is written
 */
public record InsertSelectPlan(
    ReadPlan query, InsertPlan row, int firstColumn, int width, boolean readsTarget)
    implements Plan.Step {}
