/**
 * Key generators: bit-reversed, ordered and UUID version 4. They need no driver, only a {@link
 * dev.sherd.keygen.CounterStore} that leases blocks of a counter.
 */
@NullMarked
package dev.sherd.keygen;

import org.jspecify.annotations.NullMarked;
