/**
 * MariaDB and MySQL, through either driver. Only the factory {@code engine.Backends} names a class
 * of this package.
 */
@NullMarked
package dev.sherd.internal.backend.mysql;

import org.jspecify.annotations.NullMarked;
