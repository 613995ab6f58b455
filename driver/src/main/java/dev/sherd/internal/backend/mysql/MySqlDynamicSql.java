package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.DynamicSql;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.sql.Tokens;
import java.util.List;
import java.util.regex.Pattern;

/** Only a procedure can build SQL. Its DDL cannot be taken back, so it must be kept away. */
final class MySqlDynamicSql implements DynamicSql {
  private static final Pattern DYNAMIC = Pattern.compile("\\bexecute\\b");
  private static final Pattern COMMITS =
      Pattern.compile(
          "\\b(commit|rollback(?!\\s+to)|start\\s+transaction|execute|truncate(?!\\s*\\()|(create|alter|drop|rename)\\s+(?!temporary|prepare))\\b");
  private static final Pattern EVADES =
      Pattern.compile(
          "information_schema\\W+(tables|columns|statistics)\\b(?![^;]*\\btable_name\\W*=)|continue\\s+handler\\s+for\\s+sqlexception");

  @Override
  public boolean mayRun(Tokens statement, boolean reachesCode) {
    return statement.get(0).is("CALL") || statement.get(0).is("{");
  }

  @Override
  public boolean isIn(String code) {
    return DYNAMIC.matcher(code).find();
  }

  @Override
  public boolean commitsIn(String code) {
    return COMMITS.matcher(code).find();
  }

  @Override
  public boolean evadesIn(String code) {
    return EVADES.matcher(code).find();
  }

  @Override
  public Fence fence(List<String> quotedTables) {
    return new Fence(
        connection -> {
          Jdbc.execute(
              connection, "LOCK TABLES " + String.join(" WRITE, ", quotedTables) + " WRITE");
          return () -> Jdbc.execute(connection, "UNLOCK TABLES");
        },
        Setting.restorable(
            "Sherd's wait for tables",
            "SET SESSION lock_wait_timeout = 1",
            "SELECT CONCAT('SET SESSION lock_wait_timeout = ', @@lock_wait_timeout)"));
  }
}
