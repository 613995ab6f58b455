package dev.sherd.hibernate;

import java.lang.reflect.Member;
import java.util.EnumSet;
import org.hibernate.MappingException;
import org.hibernate.boot.model.relational.Database;
import org.hibernate.boot.model.relational.ExportableProducer;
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
    Sequences.requireLong("@BitReversedId", member, context);
    sequence = id.sequence();
  }

  /** For Hibernate 6, whose context is of another type. */
  public BitReversedIdGenerator(BitReversedId id) {
    sequence = id.sequence();
  }

  @Override
  public void registerExportables(Database database) {
    Sequences.register(database, sequence, "bit_reversed_positive");
  }

  @Override
  public Object generate(
      SharedSessionContractImplementor session,
      Object owner,
      @Nullable Object current,
      EventType event) {
    return Sequences.take(session, sequence, connection -> connection.nextValue(sequence));
  }

  @Override
  public EnumSet<EventType> getEventTypes() {
    return EventTypeSets.INSERT_ONLY;
  }
}
