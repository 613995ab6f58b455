/**
 * The tree of a query or write, and its parser. Nodes keep their spans, because statements are
 * rewritten by splicing text. The tree holds only as much structure as routing can rely on.
 */
@NullMarked
package dev.sherd.internal.syntax;

import org.jspecify.annotations.NullMarked;
