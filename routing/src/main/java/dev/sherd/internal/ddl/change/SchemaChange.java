package dev.sherd.internal.ddl.change;

import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one DDL statement does.
 *
 * @param trial statements for shard 0 that touch no distributed row; their errors are the user's
 * @param standIns the tables that the trial changes
 * @param rest called after the trial, whose outcome it may look at and refuse
 */
public record SchemaChange(List<String> trial, List<ObjectName> standIns, Rest rest) {
  /** The statement has nothing to do. */
  public static final SchemaChange NOTHING =
      new SchemaChange(List.of(), List.of(), () -> Effects.NONE);

  /** Works out the rest. */
  @FunctionalInterface
  public interface Rest {
    Effects effects() throws SQLException;
  }

  /**
   * All that remains to do after the trial.
   *
   * @param undo takes the steps back, where DDL cannot be rolled back and a step can fail on data
   */
  public record Effects(List<Step> steps, List<Step> undo, List<Entry> entries) {
    public static final Effects NONE = new Effects(List.of(), List.of(), List.of());

    public Effects(List<Step> steps, List<Entry> entries) {
      this(steps, List.of(), entries);
    }

    /** With later steps, which are undone first, and with other entries in place of its own. */
    public Effects with(List<Step> later, List<Step> laterUndo, List<Entry> all) {
      return new Effects(
          Stream.concat(steps.stream(), later.stream()).toList(),
          Stream.concat(laterUndo.stream(), undo.stream()).toList(),
          all);
    }
  }

  public static SchemaChange of(List<Step> steps, List<Entry> entries) {
    return new SchemaChange(List.of(), List.of(), () -> new Effects(steps, entries));
  }

  public static SchemaChange afterTrial(String trial, List<Step> steps, List<Entry> entries) {
    return new SchemaChange(List.of(trial), List.of(), () -> new Effects(steps, entries));
  }

  /** Whether no shard and no catalog is touched. */
  public boolean isNothing() {
    return trial.isEmpty() && standIns.isEmpty() && rest.equals(NOTHING.rest);
  }
}
