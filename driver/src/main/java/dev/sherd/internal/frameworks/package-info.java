/** What frameworks load by themselves, so that a URL is all that they need. */
@NullMarked
package dev.sherd.internal.frameworks;

import org.jspecify.annotations.NullMarked;
