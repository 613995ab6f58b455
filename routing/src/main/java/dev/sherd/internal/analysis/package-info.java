/**
 * What a statement means: which column each name is, which rows of each table can matter, and
 * whether each shard can answer alone. It may use {@code dialect} and the packages before it.
 *
 * <p>A <b>fact</b> is a condition that a table's rows must meet to affect the result: a column
 * compared with values, or two columns that are equal. {@code FactFinder} passes facts from WHERE
 * to all tables of a block, from an inner join's ON to both sides, from an outer join's ON to its
 * optional side, and on into subqueries. An expression that it does not understand gives no fact,
 * so it can only widen a route. Facts about the distribution key choose shards, and facts about the
 * partition column choose partitions.
 *
 * <p>An <b>anchor</b> is a hashed or ranged table that gives exactly one of its rows to each joined
 * row. {@code Colocation} looks for an anchor whose key the facts tie to the key of every other
 * such table, in subqueries too. If it finds one, and the remaining tables are broadcast, each
 * shard can produce its share of the joined rows alone. {@code Grouping} then asks the same of
 * GROUP BY, DISTINCT and windows: do they keep different keys apart? Whatever stands in the way
 * becomes the reason in {@code EXPLAIN DISTRIBUTED}.
 */
@NullMarked
package dev.sherd.internal.analysis;

import org.jspecify.annotations.NullMarked;
