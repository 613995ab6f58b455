package dev.sherd.internal;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.sherd.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The packages of this module depend on each other in one direction. */
class RoutingArchitectureTest {
  private static final List<String> BACKENDS =
      internal("dialect.sqlite", "dialect.postgres", "dialect.mysql");

  /** Each may use only those before it. A parent package does not include its subpackages. */
  private static final List<String> ORDER =
      internal(
          "sql",
          "syntax",
          "catalog",
          "dialect",
          "dialect.sqlite",
          "dialect.postgres",
          "dialect.mysql",
          "analysis",
          "plan.text",
          "plan.prune",
          "plan",
          "planner.rewrite",
          "planner.read",
          "planner.write",
          "planner",
          "ddl.parse",
          "ddl.change",
          "ddl.code",
          "ddl.constraint",
          "ddl.table",
          "ddl.move",
          "ddl");

  private static final JavaClasses ROUTING =
      new ClassFileImporter()
          .importUrl(Syntax.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void everyPackageHasAPlaceInTheOrder() {
    classes().should().resideInAnyPackage(array(ORDER)).check(ROUTING);
  }

  @Test
  void aPackageUsesOnlyEarlierOnes() {
    for (int i = 0; i < ORDER.size() - 1; i++) {
      noClasses()
          .that()
          .resideInAPackage(ORDER.get(i))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(array(ORDER.subList(i + 1, ORDER.size())))
          .check(ROUTING);
    }
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching("dev.sherd.internal.(**)").should().beFreeOfCycles().check(ROUTING);
  }

  @Test
  void onlyABackendsOwnPackageNamesItsClasses() {
    for (String backend : BACKENDS) {
      noClasses()
          .that()
          .resideOutsideOfPackage(backend)
          .should()
          .dependOnClassesThat()
          .resideInAPackage(backend)
          .check(ROUTING);
    }
  }

  @Test
  void routingOpensNoConnection() {
    noClasses()
        .should()
        .dependOnClassesThat(
            assignableTo(Connection.class)
                .or(assignableTo(Statement.class))
                .or(assignableTo(DriverManager.class)))
        .check(ROUTING);
  }

  private static List<String> internal(String... names) {
    return Stream.of(names).map(name -> "dev.sherd.internal." + name).toList();
  }

  private static String[] array(List<String> packages) {
    return packages.toArray(String[]::new);
  }
}
