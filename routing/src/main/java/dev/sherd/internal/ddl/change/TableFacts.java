package dev.sherd.internal.ddl.change;

import dev.sherd.internal.catalog.ObjectName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is attached to a table on shard 0, beyond its definition. In the statements, {@link #NAME}
 * stands for the table that they are to run on.
 *
 * @param attachments the reasons why its rows cannot be moved, such as a rule; each ends a sentence
 * @param children the tables whose foreign keys refer to it
 * @param keys the columns that the backend counts up by itself
 * @param acceptKeys statements that let those columns take explicit values
 * @param partitions the backend's own, where those are tables
 * @param rowSecurity statements that turn it on, and create its policies
 * @param detach statements that detach objects which would otherwise be dropped with the table
 */
public record TableFacts(
    List<String> attachments,
    List<ObjectName> children,
    Map<String, NativeKeys> keys,
    List<String> acceptKeys,
    List<String> detach,
    List<String> grants,
    List<String> comments,
    List<ObjectName> partitions,
    List<String> rowSecurity) {
  public static final String NAME = "\1";

  /**
   * A backend's own counter.
   *
   * @param last null if it has issued nothing
   * @param always whether an explicit value is refused
   */
  public record NativeKeys(long start, long increment, @Nullable Long last, boolean always) {
    public NativeKeys(long start, long increment, @Nullable Long last) {
      this(start, increment, last, false);
    }
  }

  public TableFacts(
      List<String> attachments, List<ObjectName> children, Map<String, NativeKeys> keys) {
    this(
        attachments,
        children,
        keys,
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        List.of());
  }

  /** The part of {@link #rowSecurity} that the stand-ins of the other shards get. */
  public List<String> securityFlags() {
    return rowSecurity.stream().filter(sql -> sql.startsWith("ALTER")).toList();
  }

  public static List<String> on(String quotedName, List<String> statements) {
    return statements.stream().map(sql -> sql.replace(NAME, quotedName)).toList();
  }
}
