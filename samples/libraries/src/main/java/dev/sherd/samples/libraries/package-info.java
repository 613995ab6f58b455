/** One table through Liquibase, MyBatis and jOOQ. */
@NullMarked
package dev.sherd.samples.libraries;

import org.jspecify.annotations.NullMarked;
