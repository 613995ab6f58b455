/** SQL as text: tokens, argument values and the errors that Sherd raises. Uses nothing else. */
@NullMarked
package dev.sherd.internal.sql;

import org.jspecify.annotations.NullMarked;
