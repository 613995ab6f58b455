/** A Hibernate application that knows Sherd only by its URL. */
@NullMarked
package dev.sherd.samples.hibernate;

import org.jspecify.annotations.NullMarked;
