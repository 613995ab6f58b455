package dev.sherd.hibernate;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/**
 * Gives a {@code long} id a value in the same bucket as another property, such as a tenant's id or
 * the entity's parent. Use it in place of {@code @GeneratedValue}.
 *
 * <p>As with {@link BitReversedId}, the key is known before the INSERT, so Hibernate can batch
 * inserts. Its schema tools create the sequence if it is missing, and never drop it.
 */
@IdGeneratorType(ColocatedIdGenerator.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
public @interface ColocatedId {
  /**
   * The property: a value of one column, or an association to one entity. While it is null, the
   * session's tenant stands in for it, if there is one.
   *
   * @return its name
   */
  String with();

  /**
   * The sequence, as SQL would name it. Entities may share one.
   *
   * @return the name
   */
  String sequence() default "colocated_ids";
}
