package dev.sherd.internal.analysis;

/** Something that works within one connection's names, dialect and catalog. */
public interface HasNamespace {
  Namespace namespace();
}
