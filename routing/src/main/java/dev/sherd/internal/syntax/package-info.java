/**
 * The tree of a query or write, and its parser. Nodes keep their spans, because statements are
 * rewritten by splicing text. It may use only {@code sql}.
 */
@NullMarked
package dev.sherd.internal.syntax;

import org.jspecify.annotations.NullMarked;
