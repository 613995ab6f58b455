/**
 * Turns a query or a write into a plan. A step is taken only where the analysis proves it safe.
 * Most steps rewrite the statement's text and plan the result again.
 */
@NullMarked
package dev.sherd.internal.planner;

import org.jspecify.annotations.NullMarked;
