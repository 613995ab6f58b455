package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules that make reads and writes safe are applied by the two gateways, and nowhere else. */
class GatewaysTest {
  private static final JavaClasses EXECUTORS =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages(
              Stream.of("query", "write", "constraint", "job")
                  .map(name -> "dev.sherd.internal." + name)
                  .toList());

  @Test
  void onlyTheReadGatewayWaitsForPreparedCommits() {
    assertThat(callers("CommitProtocol", "awaitPrepared")).containsExactly("ReadGateway");
  }

  @Test
  void onlyTheReadGatewayRunsPlansAndScatters() {
    assertThat(callers("ShardExecutor", "queries")).containsExactly("ReadGateway");
    assertThat(callers("QueryExecutor", "open"))
        .containsExactlyInAnyOrder("ReadGateway", "QueryExecutor");
  }

  @Test
  void onlyTheWriteGatewayCallsListenersAndLocksBroadcastTables() {
    assertThat(callers("RowListener", "beforeDelete|changed|finish"))
        .containsExactly("WriteGateway");
    assertThat(callers("TransactionManager", "lockBroadcast")).containsExactly("WriteGateway");
  }

  private static Stream<String> callers(String type, String methods) {
    return EXECUTORS.stream()
        .flatMap(user -> user.getAccessesFromSelf().stream())
        .filter(access -> access.getTargetOwner().getSimpleName().equals(type))
        .filter(access -> access.getName().matches(methods))
        .map(access -> access.getOriginOwner().getSimpleName())
        .distinct();
  }
}
