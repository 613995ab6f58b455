package dev.sherd.samples.hibernate;

import java.util.ArrayList;
import java.util.List;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** The lines that Sherd logs for statements, without their times. */
final class StatementLog extends Handler {
  private final List<String> lines = new ArrayList<>();

  private StatementLog() {}

  static List<String> during(Runnable work) {
    Logger logger = Logger.getLogger("dev.sherd.statements");
    StatementLog log = new StatementLog();
    logger.setLevel(Level.FINE);
    logger.addHandler(log);
    try {
      work.run();
      return log.lines;
    } finally {
      logger.removeHandler(log);
      logger.setLevel(null);
    }
  }

  @Override
  public void publish(LogRecord line) {
    lines.add(line.getMessage().replaceFirst(" ms=[0-9.]+", ""));
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
