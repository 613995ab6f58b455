package dev.sherd.hibernate;

import dev.sherd.SherdConnection;
import java.lang.reflect.Member;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.Set;
import org.hibernate.MappingException;
import org.hibernate.boot.model.relational.Database;
import org.hibernate.boot.model.relational.ExportableProducer;
import org.hibernate.boot.model.relational.NamedAuxiliaryDatabaseObject;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;
import org.hibernate.generator.EventTypeSets;
import org.hibernate.generator.GeneratorCreationContext;
import org.jspecify.annotations.Nullable;

/** What Hibernate runs for {@link BitReversedId}. An application has no need to name it. */
public final class BitReversedIdGenerator implements BeforeExecutionGenerator, ExportableProducer {
  private static final long serialVersionUID = 1;

  private final String sequence;

  /**
   * Called by Hibernate.
   *
   * @throws MappingException if the id is not a {@code long}
   */
  public BitReversedIdGenerator(BitReversedId id, Member member, GeneratorCreationContext context) {
    if (context.getType().getReturnedClass() != Long.class) {
      throw new MappingException(
          "@BitReversedId needs a long or a Long, which " + member + " is not.");
    }
    sequence = id.sequence();
  }

  /** For Hibernate 6, whose context is of another type. */
  public BitReversedIdGenerator(BitReversedId id) {
    sequence = id.sequence();
  }

  @Override
  public void registerExportables(Database database) {
    // With a DROP, every schema update would start the sequence anew.
    database.addAuxiliaryDatabaseObject(
        new NamedAuxiliaryDatabaseObject(
            sequence,
            database.getDefaultNamespace(),
            new String[] {"create sequence if not exists " + sequence + " bit_reversed_positive"},
            new String[0],
            Set.of()));
  }

  @Override
  public Object generate(
      SharedSessionContractImplementor session,
      Object owner,
      @Nullable Object current,
      EventType event) {
    try {
      return session
          .getJdbcCoordinator()
          .getLogicalConnection()
          .getPhysicalConnection()
          .unwrap(SherdConnection.class)
          .nextValue(sequence);
    } catch (SQLException e) {
      throw session
          .getJdbcServices()
          .getSqlExceptionHelper()
          .convert(e, "Could not take a key from " + sequence);
    } finally {
      session.getJdbcCoordinator().afterStatementExecution();
    }
  }

  @Override
  public EnumSet<EventType> getEventTypes() {
    return EventTypeSets.INSERT_ONLY;
  }
}
