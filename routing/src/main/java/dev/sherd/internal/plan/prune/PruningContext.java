package dev.sherd.internal.plan.prune;

import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.plan.text.TemplateArguments;
import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;

/** What a filter needs from one run of a plan. */
public interface PruningContext extends TemplateArguments {
  PruningServices services();

  Ring ring();

  /** The operand's value, which is the same each time within one run. */
  Argument resolve(Operand operand) throws SQLException;
}
