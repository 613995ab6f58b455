/**
 * What all the connections to one cluster share in a JVM: its cached catalog, key counters, threads
 * and maintenance. The truth is in the databases, which other JVMs change without notice.
 */
@NullMarked
package dev.sherd.internal.cluster;

import org.jspecify.annotations.NullMarked;
