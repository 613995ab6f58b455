package dev.sherd.internal.dialect;

import java.util.List;

/**
 * An aggregate computed in two steps.
 *
 * @param partials what each shard computes
 * @param finish the whole aggregate over the gathered partials, in which {@code {0}} is the first
 *     partial's column, {@code {1}} the second's, and {@code {type}} the first one's type
 */
public record AggregateSplit(List<String> partials, String finish) {}
