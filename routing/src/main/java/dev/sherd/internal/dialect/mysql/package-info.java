/**
 * The dialect of MariaDB and MySQL: types, functions and DDL syntax. It may use {@code dialect} and
 * the packages before it, and no other package in this module names its classes.
 */
@NullMarked
package dev.sherd.internal.dialect.mysql;

import org.jspecify.annotations.NullMarked;
