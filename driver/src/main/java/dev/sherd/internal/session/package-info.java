/**
 * One logical connection: its settings, its leases and its view of the catalog. It may use the
 * transaction and all beneath that, and runs no plan.
 */
@NullMarked
package dev.sherd.internal.session;

import org.jspecify.annotations.NullMarked;
