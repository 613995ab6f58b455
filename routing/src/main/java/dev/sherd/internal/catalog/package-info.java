/**
 * What a cluster holds and where: immutable layouts, their stored form, physical names and the
 * token ring. Much of this package is the storage format, which docs/format.md describes.
 */
@NullMarked
package dev.sherd.internal.catalog;

import org.jspecify.annotations.NullMarked;
