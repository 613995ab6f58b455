/** Programs that a user would write. They use JDBC and Sherd's public API only. */
@NullMarked
package dev.sherd.samples;

import org.jspecify.annotations.NullMarked;
