/**
 * What a cluster holds and where: layouts, their stored form, physical names and the token ring.
 * Much of it is the storage format of docs/format.md. It may use {@code sql} and {@code syntax}.
 */
@NullMarked
package dev.sherd.internal.catalog;

import org.jspecify.annotations.NullMarked;
