/** An SQL shell on a demo cluster, or on any Sherd URL. */
@NullMarked
package dev.sherd.samples.shell;

import org.jspecify.annotations.NullMarked;
