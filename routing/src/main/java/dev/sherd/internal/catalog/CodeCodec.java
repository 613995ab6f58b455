package dev.sherd.internal.catalog;

import dev.sherd.internal.syntax.Program;
import java.util.Properties;

/** The part of {@link EntryCodec} for triggers and routines. A storage format. */
final class CodeCodec extends PropertyCodec {
  CodeCodec(Properties properties) {
    super(properties);
  }

  void writeTrigger(String at, Trigger trigger) {
    put(at + "name", trigger.name());
    put(at + "before", trigger.before());
    putList(at + "events", trigger.events().stream().map(Enum::name).toList());
    putList(at + "columns", trigger.columns());
    put(at + "eachRow", trigger.eachRow());
    put(at + "when", trigger.when());
    writeCode(at, trigger.code());
    putList(at + "arguments", trigger.arguments());
    put(at + "oldTable", trigger.oldTable());
    put(at + "newTable", trigger.newTable());
    put(at + "timing", trigger.timing());
    put(at + "role", trigger.role());
    putEach(
        at + "stamp",
        trigger.stamps(),
        (each, stamp) -> {
          put(each + "name", stamp.column());
          put(each + "value", stamp.value());
        });
  }

  Trigger readTrigger(String at) {
    return new Trigger(
        text(at + "name"),
        flag(at + "before"),
        list(at + "events").stream().map(Trigger.Event::valueOf).toList(),
        list(at + "columns"),
        flag(at + "eachRow"),
        text(at + "when"),
        readCode(at),
        list(at + "arguments"),
        text(at + "oldTable"),
        text(at + "newTable"),
        ForeignKey.Timing.valueOf(text(at + "timing")),
        Trigger.Role.valueOf(text(at + "role")),
        each(at + "stamp", each -> new Trigger.Stamp(text(each + "name"), text(each + "value"))));
  }

  void writeRoutine(String at, Routine routine) {
    putName(at, routine.name());
    putEach(
        at + "parameter",
        routine.parameters(),
        (each, parameter) -> {
          put(each + "name", parameter.name());
          put(each + "type", parameter.type());
          put(each + "mode", parameter.mode());
          put(each + "default", parameter.defaultSql());
        });
    put(at + "returns", routine.returns());
    put(at + "returnsSet", routine.returnsSet());
    put(at + "strict", routine.strict());
    put(at + "stable", routine.stable());
    writeCode(at, routine.code());
  }

  Routine readRoutine(String at) {
    return new Routine(
        name(at),
        each(
            at + "parameter",
            each ->
                new Routine.Parameter(
                    text(each + "name"),
                    text(each + "type"),
                    Routine.Mode.valueOf(text(each + "mode")),
                    properties.getProperty(each + "default"))),
        text(at + "returns"),
        flag(at + "returnsSet"),
        flag(at + "strict"),
        flag(at + "stable"),
        readCode(at));
  }

  private void writeCode(String at, Code code) {
    put(at + "language", code.language());
    put(at + "body", code.body());
    put(at + "owner", code.owner());
    putList(at + "settings", code.settings());
  }

  private Code readCode(String at) {
    return new Code(
        Program.Language.valueOf(text(at + "language")),
        text(at + "body"),
        properties.getProperty(at + "owner"),
        list(at + "settings"));
  }
}
