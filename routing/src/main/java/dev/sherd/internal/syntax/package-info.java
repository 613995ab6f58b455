/**
 * The tree of a query or write, and its parser. Nodes keep their spans, because statements are
 * rewritten by splicing text. It may use only {@code sql}.
 *
 * <p>Sherd does not use JSqlParser, for these reasons:
 *
 * <ul>
 *   <li>It rewrites by splicing the user's text and never prints a tree. That needs the exact token
 *       span of every node.
 *   <li>Operator precedence differs between dialects. Sherd's parser keeps the operators that
 *       routing does not need in a flat list, so no conclusion rests on their precedence.
 *   <li>Sherd's clauses and each dialect's quoting would have to be masked from a general parser.
 *   <li>The jar stays small and starts fast.
 * </ul>
 *
 * <p>The cost is that a statement on a distributed table must be one that this parser knows.
 */
@NullMarked
package dev.sherd.internal.syntax;

import org.jspecify.annotations.NullMarked;
