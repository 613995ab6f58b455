/**
 * Logging for sherd-all.jar, whose relocated SLF4J cannot see the application's provider. Only that
 * jar registers it. Uses no other package of Sherd.
 */
@NullMarked
package dev.sherd.internal.logging;

import org.jspecify.annotations.NullMarked;
