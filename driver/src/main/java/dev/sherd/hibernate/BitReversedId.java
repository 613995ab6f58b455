package dev.sherd.hibernate;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/**
 * Gives a {@code long} id a value from a bit-reversed sequence. Use it in place of
 * {@code @GeneratedValue}.
 *
 * <p>The key is known before the INSERT, so Hibernate can batch inserts, which it cannot with an
 * identity column. Hibernate's schema tools create the sequence if it is missing, and never drop
 * it.
 */
@IdGeneratorType(BitReversedIdGenerator.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
public @interface BitReversedId {
  /**
   * The sequence, as SQL would name it. Entities may share one.
   *
   * @return the name
   */
  String sequence() default "bit_reversed_ids";
}
