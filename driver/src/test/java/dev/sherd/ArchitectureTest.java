package dev.sherd;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.sql.DriverManager;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Dependencies between modules and packages point one way. */
class ArchitectureTest {
  private static final String INTERNAL = "dev.sherd.internal.";
  private static final Pattern OF_A_BACKEND = Pattern.compile("(?:backend|dialect)\\.(\\w+)");

  /** Each may use only those before it. A package's subpackages share its place. */
  private static final List<String> ORDER =
      List.of(
          "partition",
          "dev.sherd.keygen",
          "sql",
          "syntax",
          "catalog",
          "dialect",
          "analysis",
          "plan",
          "planner",
          "ddl",
          "logging",
          "config",
          "error",
          "concurrent",
          "diagnostics",
          "result",
          "backend",
          "pool",
          "metadata",
          "replica",
          "commit",
          "transaction",
          "session",
          "exec",
          "procedure",
          "query",
          "write",
          "constraint",
          "schema",
          "job",
          "admin",
          "engine",
          "advisor",
          "backup",
          "telemetry",
          "jdbc",
          "frameworks",
          "dev.sherd",
          "dev.sherd.hibernate",
          "dev.sherd.metrics");

  private static final JavaClasses SHERD =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("dev.sherd");

  @Test
  void everyPackageHasAPlaceInTheOrder() {
    assertThat(SHERD.stream().map(ArchitectureTest::layer).distinct())
        .containsExactlyInAnyOrderElementsOf(ORDER);
  }

  @Test
  void aPackageUsesOnlyEarlierOnes() {
    assertNone((user, used) -> ORDER.indexOf(layer(used)) > ORDER.indexOf(layer(user)));
  }

  @Test
  void noPackagesFormACycle() {
    slices().matching(INTERNAL + "(**)").should().beFreeOfCycles().check(SHERD);
  }

  @Test
  void onlyTheFactoryNamesTheClassesOfABackend() {
    assertNone(
        (user, used) ->
            !backend(used).isEmpty()
                && !backend(used).equals(backend(user))
                && !name(user).equals("engine.Backends"));
  }

  @Test
  void onlyTheBackendsOpenConnections() {
    assertNone(
        (user, used) ->
            used.isEquivalentTo(DriverManager.class)
                && !Set.of("backend.Jdbc", "dev.sherd.SherdDriver").contains(name(user)));
  }

  @Test
  void onlyThePoolAsksThemTo() {
    assertThat(
            SHERD.stream()
                .flatMap(user -> user.getAccessesFromSelf().stream())
                .filter(access -> layer(access.getTargetOwner()).equals("backend"))
                .filter(access -> access.getName().matches("connect(Counters|Scratch)?"))
                .map(access -> layer(access.getOriginOwner()))
                .distinct())
        // The advisor also reads databases that are no cluster, and so have no pool.
        .containsExactlyInAnyOrder("backend", "pool", "advisor");
  }

  @Test
  void theLibrariesNeedOnlyTheJdk() {
    for (String library : List.of(INTERNAL + "partition..", "dev.sherd.keygen..")) {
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
    assertNone(
        (user, used) ->
            ORDER.indexOf(layer(user)) <= ORDER.indexOf("ddl")
                && (used.isAssignableTo(java.sql.Connection.class)
                    || used.isAssignableTo(java.sql.Statement.class)));
  }

  private static void assertNone(BiPredicate<JavaClass, JavaClass> forbidden) {
    assertThat(
            SHERD.stream()
                .flatMap(user -> user.getDirectDependenciesFromSelf().stream())
                .filter(each -> forbidden.test(each.getOriginClass(), each.getTargetClass()))
                .map(each -> name(each.getOriginClass()) + " uses " + name(each.getTargetClass()))
                .distinct())
        .isEmpty();
  }

  private static String name(JavaClass type) {
    return type.getBaseComponentType().getName().replace(INTERNAL, "");
  }

  private static String layer(JavaClass type) {
    String name = type.getPackageName();
    return name.startsWith(INTERNAL) ? name.substring(INTERNAL.length()).split("\\.", 2)[0] : name;
  }

  /** The backend whose package has the class; empty for any other class. */
  private static String backend(JavaClass type) {
    Matcher name = OF_A_BACKEND.matcher(type.getPackageName().replace(INTERNAL, ""));
    return name.matches() ? name.group(1) : "";
  }
}
