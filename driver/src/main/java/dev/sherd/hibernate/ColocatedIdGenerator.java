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
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.EntityAssociationMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.jspecify.annotations.Nullable;

/** What Hibernate runs for {@link ColocatedId}. An application has no need to name it. */
public final class ColocatedIdGenerator implements BeforeExecutionGenerator, ExportableProducer {
  private static final long serialVersionUID = 1;

  private final String sequence;
  private final String property;

  /**
   * Called by Hibernate.
   *
   * @throws MappingException if the id is not a {@code long}
   */
  public ColocatedIdGenerator(ColocatedId id, Member member, GeneratorCreationContext context) {
    this(id);
    Sequences.requireLong("@ColocatedId", member, context);
  }

  /** For Hibernate 6, whose context is of another type. */
  public ColocatedIdGenerator(ColocatedId id) {
    sequence = id.sequence();
    property = id.with();
  }

  @Override
  public void registerExportables(Database database) {
    Sequences.register(database, sequence, "colocated");
  }

  @Override
  public Object generate(
      SharedSessionContractImplementor session,
      Object owner,
      @Nullable Object current,
      EventType event) {
    AttributeMapping attribute =
        session.getEntityPersister(null, owner).findAttributeMapping(property);
    if (attribute == null || attribute.getJdbcTypeCount() != 1) {
      throw new MappingException(
          "@ColocatedId needs a property of one column, which "
              + property
              + " of "
              + owner.getClass().getName()
              + " is not.");
    }
    Object given = attribute.getValue(owner);
    Object value =
        given == null
            ? session.getTenantIdentifierValue()
            : attribute instanceof EntityAssociationMapping
                ? session.getFactory().getPersistenceUnitUtil().getIdentifier(given)
                : given;
    SelectableMapping column = attribute.getSelectable(0);
    return Sequences.take(
        session,
        sequence,
        connection ->
            value == null
                ? connection.nextValue(sequence)
                : connection.nextColocated(
                    sequence,
                    column.getContainingTableExpression(),
                    column.getSelectionExpression(),
                    value));
  }

  @Override
  public EnumSet<EventType> getEventTypes() {
    return EventTypeSets.INSERT_ONLY;
  }
}
