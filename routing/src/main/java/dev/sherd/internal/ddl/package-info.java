/**
 * The entry point that turns DDL into steps for the shards and new catalog entries. It may use its
 * subpackages and every other package of this module but the backends'.
 */
@NullMarked
package dev.sherd.internal.ddl;

import org.jspecify.annotations.NullMarked;
