package dev.sherd.internal.planner.read;

import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Source;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.sql.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A part of a gathered statement that is fetched into one scratch table.
 *
 * @param replaced the text that the scratch table stands for
 * @param replacement the new text, given the scratch table's name
 * @param fetch the query up to its WHERE
 * @param filters what the WHERE holds
 * @param exposes the statement's columns that it holds, each with its position counted from 0
 * @param source set if more filters may be added on its columns
 * @param mayRepeat whether it is a SELECT DISTINCT only in order to fetch less
 * @param rank lower for a fragment that is likely to be smaller
 */
record Fragment(
    String label,
    Span replaced,
    UnaryOperator<String> replacement,
    List<Column> columns,
    String fetch,
    List<String> filters,
    Map<ColumnRef, Integer> exposes,
    @Nullable Source source,
    boolean mayRepeat,
    int rank) {

  String sql(List<String> moreFilters) {
    List<String> all = new ArrayList<>(filters);
    all.addAll(moreFilters);
    return all.isEmpty() ? fetch : fetch + " WHERE " + String.join(" AND ", all);
  }
}
