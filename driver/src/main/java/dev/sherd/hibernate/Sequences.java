package dev.sherd.hibernate;

import dev.sherd.SherdConnection;
import java.lang.reflect.Member;
import java.sql.SQLException;
import java.util.Set;
import org.hibernate.MappingException;
import org.hibernate.boot.model.relational.Database;
import org.hibernate.boot.model.relational.NamedAuxiliaryDatabaseObject;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.GeneratorCreationContext;

/** What Sherd's generators do with their sequences. */
final class Sequences {
  @FunctionalInterface
  interface Taking {
    long from(SherdConnection connection) throws SQLException;
  }

  private Sequences() {}

  static void requireLong(String annotation, Member member, GeneratorCreationContext context) {
    if (context.getType().getReturnedClass() != Long.class) {
      throw new MappingException(
          annotation + " needs a long or a Long, which " + member + " is not.");
    }
  }

  static void register(Database database, String sequence, String kind) {
    // With a DROP, every schema update would start the sequence anew.
    database.addAuxiliaryDatabaseObject(
        new NamedAuxiliaryDatabaseObject(
            sequence,
            database.getDefaultNamespace(),
            new String[] {"create sequence if not exists " + sequence + " " + kind},
            new String[0],
            Set.of()));
  }

  static long take(SharedSessionContractImplementor session, String sequence, Taking taking) {
    try {
      return taking.from(
          session
              .getJdbcCoordinator()
              .getLogicalConnection()
              .getPhysicalConnection()
              .unwrap(SherdConnection.class));
    } catch (SQLException e) {
      throw session
          .getJdbcServices()
          .getSqlExceptionHelper()
          .convert(e, "Could not take a key from " + sequence);
    } finally {
      session.getJdbcCoordinator().afterStatementExecution();
    }
  }
}
