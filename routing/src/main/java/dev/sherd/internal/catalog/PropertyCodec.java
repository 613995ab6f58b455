package dev.sherd.internal.catalog;

import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps names, numbers and lists as the properties of a catalog entry. */
abstract class PropertyCodec {
  final Properties properties;

  PropertyCodec(Properties properties) {
    this.properties = properties;
  }

  /** Null and false are stored by their absence. */
  final void put(String key, @Nullable Object value) {
    if (value != null && !value.equals(false)) {
      properties.setProperty(key, value.toString());
    }
  }

  final void putName(String at, ObjectName name) {
    put(at + "schema", name.schema());
    put(at + "name", name.name());
  }

  final void putList(String key, List<String> values) {
    putEach(key, values, (at, value) -> put(at + "name", value));
  }

  final <T> void putEach(String key, List<T> items, BiConsumer<String, T> writer) {
    for (int i = 0; i < items.size(); i++) {
      writer.accept(key + "." + i + ".", items.get(i));
    }
  }

  final String text(String key) {
    String value = properties.getProperty(key);
    if (value == null) {
      throw new IllegalArgumentException(key + " is missing");
    }
    return value;
  }

  final long number(String key) {
    return Long.parseLong(text(key));
  }

  final boolean flag(String key) {
    return properties.containsKey(key);
  }

  final ObjectName name(String at) {
    return new ObjectName(text(at + "schema"), text(at + "name"));
  }

  final List<String> list(String key) {
    return each(key, at -> text(at + "name"));
  }

  final <T> List<T> each(String key, Function<String, T> reader) {
    List<T> items = new ArrayList<>();
    while (properties.containsKey(key + "." + items.size() + ".name")) {
      items.add(reader.apply(key + "." + items.size() + "."));
    }
    return List.copyOf(items);
  }
}
