package dev.sherd;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Dependencies between modules and packages point one way. */
class ArchitectureTest {
  private static final List<String> LIBRARIES =
      List.of("dev.sherd.internal.partition..", "dev.sherd.keygen..");
  private static final List<String> ROUTING =
      internal("sql", "syntax", "catalog", "dialect", "analysis", "plan", "planner", "ddl");
  private static final List<String> DRIVER =
      internal(
          "logging",
          "config",
          "result",
          "backend",
          "cluster",
          "session",
          "schema",
          "exec",
          "transfer",
          "jdbc");
  private static final List<String> LAYERS =
      Stream.of(LIBRARIES, ROUTING, DRIVER, List.of("dev.sherd", "dev.sherd.hibernate"))
          .flatMap(List::stream)
          .toList();

  private static final JavaClasses SHERD =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.sherd");

  @Test
  void everyPackageHasAPlaceInTheOrder() {
    classes().should().resideInAnyPackage(array(LAYERS)).check(SHERD);
  }

  @Test
  void aPackageUsesOnlyEarlierOnes() {
    for (int i = 0; i < LAYERS.size() - 1; i++) {
      var later = resideInAnyPackage(array(LAYERS.subList(i + 1, LAYERS.size())));
      if (LAYERS.get(i).equals("dev.sherd.internal.jdbc..")) {
        later = later.and(not(name("dev.sherd.SherdConnection")));
      }
      noClasses()
          .that()
          .resideInAPackage(LAYERS.get(i))
          .should()
          .dependOnClassesThat(later)
          .check(SHERD);
    }
  }

  @Test
  void theLibrariesNeedOnlyTheJdk() {
    for (String library : LIBRARIES) {
      classes()
          .that()
          .resideInAPackage(library)
          .should()
          .onlyDependOnClassesThat()
          .resideInAnyPackage(library, "java..", "org.jspecify..")
          .check(SHERD);
    }
  }

  @Test
  void routingOpensNoConnection() {
    noClasses()
        .that()
        .resideInAnyPackage(array(ROUTING))
        .should()
        .dependOnClassesThat(
            assignableTo(Connection.class)
                .or(assignableTo(Statement.class))
                .or(assignableTo(DriverManager.class)))
        .check(SHERD);
  }

  private static List<String> internal(String... names) {
    return Stream.of(names).map(name -> "dev.sherd.internal." + name + "..").toList();
  }

  private static String[] array(List<String> packages) {
    return packages.toArray(String[]::new);
  }
}
