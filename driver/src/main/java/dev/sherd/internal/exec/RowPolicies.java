package dev.sherd.internal.exec;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.RowSecurity;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;

/** Guards Sherd's own reads, which must see rows that row-level security may hide from the user. */
public final class RowPolicies {
  private RowPolicies() {}

  /** Whether the table's policies apply to the user. */
  public static boolean restrict(Table table, StatementContext execution) throws SQLException {
    return table.security() != null && areActive(table, execution);
  }

  private static boolean areActive(Table table, StatementContext execution) throws SQLException {
    return execution
        .session()
        .peek(table.hasStandIn() ? execution.anyShard() : 0)
        .call(
            connection ->
                Jdbc.list(
                        connection,
                        row -> row.getBoolean(1),
                        "SELECT row_security_active(CAST(? AS text))",
                        table.name().quoted(execution.syntax()))
                    .get(0));
  }

  /** For work on a whole table, which has policies. */
  public static void requireAllRows(Table table, StatementContext execution) throws SQLException {
    if (areActive(table, execution)) {
      throw SqlState.REFUSED.error(
          "This needs every row of "
              + table.name()
              + ", and its policies hide some from this user. Connect as its owner, with NO FORCE ROW LEVEL SECURITY meanwhile, or as a role with BYPASSRLS.");
    }
  }

  /**
   * For a search for children, which the backend's own foreign key would make past every policy.
   */
  public static void requireVisibleChildren(Table child, ForeignKey key, StatementContext execution)
      throws SQLException {
    if (restrict(child, execution) && !haveSameRows(child, key, execution)) {
      throw SqlState.REFUSED.error(
          "The policies of "
              + child.name()
              + " could hide rows that refer to these of "
              + key.parent()
              + ". Give both tables the same policy for all commands and add its columns to the foreign key, or use a role that is exempt.");
    }
  }

  /** For a parent that was not found, or could not be locked. */
  public static void requireVisibleParent(Table child, ForeignKey key, StatementContext execution)
      throws SQLException {
    Table parent = execution.catalog().table(key.parent());
    if (parent != null
        && parent.security() != null
        && new OtherRole(execution)
            .asOwnerOf(
                parent.name(),
                () -> restrict(parent, execution) && !haveSameRows(child, key, execution))) {
      throw SqlState.REFUSED.error(
          "A row of "
              + child.name()
              + " refers to none of "
              + parent.name()
              + " that the policies let this user lock. If there is one, give the user a policy for UPDATE of it, or log in as the owner and SET ROLE.");
    }
  }

  /**
   * If the key has all the columns that both tables' policies test, a child is visible just when
   * its parent is.
   */
  private static boolean haveSameRows(Table child, ForeignKey key, StatementContext execution)
      throws SQLException {
    RowSecurity security = child.security();
    Table parent = execution.catalog().table(key.parent());
    return security != null
        && parent != null
        && security.isUniform()
        && security.equals(parent.security())
        && restrict(child, execution)
        && restrict(parent, execution)
        && child.columns().stream()
            .map(Column::name)
            .filter(name -> StoredCode.mentions(security.policies(), name))
            .allMatch(
                name ->
                    key.columns().contains(name)
                        && key.columns().indexOf(name) == key.parentColumns().indexOf(name));
  }
}
