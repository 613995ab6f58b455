package dev.sherd.internal.analysis;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.FunctionKind;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks shard 0 about what the catalog does not list. */
public interface Describer {
  /** A table or view, or null if there is none. */
  @Nullable Table describe(ObjectName name) throws SQLException;

  /** The kind of a function that is not built in. */
  FunctionKind functionKind(String name) throws SQLException;

  /** For a name that was given with no schema, which a temporary table would take. */
  default @Nullable Table describeUnqualified(ObjectName name) throws SQLException {
    return describe(name);
  }

  /**
   * Whether a routine of this name may use an advisory or named lock, itself or through another.
   */
  default boolean usesNamedLocks(String function) throws SQLException {
    return false;
  }

  /**
   * The tables of shard 0 that share rows with this one, by its own inheritance or partitioning.
   */
  default List<String> relatives(ObjectName table) throws SQLException {
    return List.of();
  }

  /** What a write through a view must check. */
  enum ViewCheck {
    NONE,
    LOCAL,
    CASCADED
  }

  /** Null if the backend would not let this user write the view. */
  default @Nullable ViewCheck viewCheck(ObjectName view) throws SQLException {
    return null;
  }
}
