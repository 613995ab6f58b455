package dev.sherd.internal.catalog;

import java.util.List;

/**
 * A reference to another table.
 *
 * @param parentColumns empty for the parent's primary key
 * @param enforced false if the physical tables lack it, because none could check it
 */
public record ForeignKey(
    String name,
    List<String> columns,
    ObjectName parent,
    List<String> parentColumns,
    boolean enforced) {}
