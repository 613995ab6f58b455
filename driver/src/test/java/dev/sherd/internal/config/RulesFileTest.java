package dev.sherd.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RulesFileTest {
  @TempDir Path folder;

  @Test
  void readsUtf8WithoutItsByteOrderMark() throws Exception {
    Path file = Files.writeString(folder.resolve("my rules.sql"), "\uFEFF-- Tromsø\r\n");
    for (String location : List.of(file.toString(), "file:" + file, file.toUri().toString())) {
      assertThat(RulesFile.read(location)).isEqualTo("-- Tromsø\r\n");
    }
  }

  @Test
  void readsFromTheThreadsClassPath() throws Exception {
    Files.writeString(folder.resolve("rules.sql"), "-- found");
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      thread.setContextClassLoader(loader);
      assertThat(RulesFile.read("classpath:/rules.sql")).isEqualTo("-- found");
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  @Test
  void explainsWhatCannotBeRead() throws Exception {
    Path latin1 = Files.write(folder.resolve("latin1.sql"), new byte[] {'a', (byte) 0xf8});
    assertThatThrownBy(() -> RulesFile.read(latin1.toString())).hasMessageContaining("not UTF-8");
    assertThatThrownBy(() -> RulesFile.read(folder + "/none.sql"))
        .hasMessageContaining("does not exist");
    assertThatThrownBy(() -> RulesFile.read(folder.toString()))
        .hasMessageContaining("cannot be read");
    assertThatThrownBy(() -> RulesFile.read("classpath:none.sql"))
        .hasMessageContaining("not on the class path");
  }
}
