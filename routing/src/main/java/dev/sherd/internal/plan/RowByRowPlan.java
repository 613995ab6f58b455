package dev.sherd.internal.plan;

import dev.sherd.internal.plan.text.Template;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or DELETE done by reading the rows and their new values first, then writing each.
 *
 * <p>Each row of the query becomes the arguments from {@code firstColumn} on: all the table's
 * columns, then the new values. The templates have slot 0 for the physical table.
 *
 * @param primaryKey positions in a row; empty if there is none
 * @param oldPlace the values of the placement columns before the change
 * @param newPlace and after it
 * @param byKey updates or deletes the row that has its primary key
 * @param deleteByKey deletes that row, for a move
 * @param countByKey counts that row; or with no primary key, its equals if the UPDATE would leave
 *     them as they are
 * @param deleteByValue deletes one row that equals it in every column
 * @param insert writes the updated row anew; null for a DELETE
 * @param newIdentity an assigned identity column, whose counter must pass the new value
 * @param moveRefusal why a row cannot be deleted and inserted again; null if it can
 * @param guarded whether the rows are not locked, so that a write which matches no row means a
 *     concurrent change
 * @param assigned the new value of each column that gets one
 * @param blind whether the statement could write rows that the policies for SELECT hide from the
 *     query
 * @param proposed in order, the values that BEFORE triggers may change. What they decide is the
 *     last part of a row
 */
public record RowByRowPlan(
    ReadPlan query,
    int firstColumn,
    int width,
    List<Integer> primaryKey,
    RowPlacer placer,
    List<Value> oldPlace,
    List<Value> newPlace,
    Template byKey,
    Template deleteByKey,
    Template countByKey,
    Template deleteByValue,
    @Nullable InsertPlan insert,
    InsertPlan.Cell.@Nullable Identity newIdentity,
    @Nullable String moveRefusal,
    boolean guarded,
    Map<String, Value> assigned,
    Map<String, Value> proposed,
    boolean blind) {}
