package dev.sherd.internal.session;

/** A row of SHOW WARNINGS. */
public record Diagnostic(String level, long code, String message) {}
