/** Keys for Hibernate entities. Only this package needs Hibernate on the class path. */
@NullMarked
package dev.sherd.hibernate;

import org.jspecify.annotations.NullMarked;
