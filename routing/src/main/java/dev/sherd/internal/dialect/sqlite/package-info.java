/**
 * The dialect of SQLite: types, functions and DDL syntax. It may use {@code dialect} and the
 * packages before it, and no other package in this module names its classes.
 */
@NullMarked
package dev.sherd.internal.dialect.sqlite;

import org.jspecify.annotations.NullMarked;
