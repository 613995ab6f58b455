package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.ForeignKey;
import java.util.List;

/**
 * A row that foreign keys of Sherd's can refer to, and that a statement has locked if it finds any.
 *
 * @param values one for each of the key's parent columns
 */
public record LockedParent(ForeignKey key, List<Value> values) {}
