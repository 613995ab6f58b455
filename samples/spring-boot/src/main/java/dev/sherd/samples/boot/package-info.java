/** Spring Boot with Spring Data JPA, HikariCP and Flyway. */
@NullMarked
package dev.sherd.samples.boot;

import org.jspecify.annotations.NullMarked;
