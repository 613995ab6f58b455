package dev.sherd.internal.exec;

import dev.sherd.internal.result.Cursor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One count for each entry of a batch, and the keys of all its rows in input order. */
public record BatchOutcome(List<Long> counts, @Nullable Cursor keys) {}
