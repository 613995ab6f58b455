/** Reads the URL, its options and the rules file. Opens no connection and shows no password. */
@NullMarked
package dev.sherd.internal.config;

import org.jspecify.annotations.NullMarked;
