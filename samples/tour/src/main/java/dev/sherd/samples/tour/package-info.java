/** Four SQLite files as one database, through nothing but JDBC. */
@NullMarked
package dev.sherd.samples.tour;

import org.jspecify.annotations.NullMarked;
