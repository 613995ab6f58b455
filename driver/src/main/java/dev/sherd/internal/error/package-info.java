/**
 * Classifies errors into typed failures, and says which of them a retry can cure. It uses nothing
 * else of the driver.
 */
@NullMarked
package dev.sherd.internal.error;

import org.jspecify.annotations.NullMarked;
