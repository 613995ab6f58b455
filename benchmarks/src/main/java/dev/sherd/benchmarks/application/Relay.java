package dev.sherd.benchmarks.application;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Stands on the loopback address between a driver and its server. It counts round trips, and can
 * give the server a fixed capacity: it then admits one at a time, and each takes the same time.
 */
final class Relay implements AutoCloseable {
  private final URI server;
  private final long serviceNanos;
  private final ServerSocket listener;
  private final AtomicLong roundTrips = new AtomicLong();
  private final AtomicLong busyUntil = new AtomicLong(System.nanoTime());

  @FunctionalInterface
  private interface Task {
    void run() throws IOException;
  }

  Relay(String jdbcUrl, Duration serviceTime) throws IOException {
    this.server = URI.create(jdbcUrl.replaceFirst("jdbc:", ""));
    this.serviceNanos = serviceTime.toNanos();
    this.listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    start(this::accept);
  }

  /** Its host and port, for a URL. */
  String address() {
    return listener.getInetAddress().getHostAddress() + ":" + listener.getLocalPort();
  }

  long roundTrips() {
    return roundTrips.get();
  }

  private void accept() throws IOException {
    while (true) {
      Socket client = listener.accept();
      Socket target = new Socket(server.getHost(), server.getPort() < 0 ? 5432 : server.getPort());
      client.setTcpNoDelay(true);
      target.setTcpNoDelay(true);
      AtomicBoolean answered = new AtomicBoolean(true);
      start(() -> copy(target, client, () -> answered.set(true)));
      start(
          () ->
              copy(
                  client,
                  target,
                  () -> {
                    if (answered.getAndSet(false)) {
                      admit();
                    }
                  }));
    }
  }

  /** The turn ends before the server is asked, so one that waits for a lock keeps no other out. */
  private void admit() {
    roundTrips.incrementAndGet();
    long now = System.nanoTime();
    long done = busyUntil.updateAndGet(until -> Math.max(until, now) + serviceNanos);
    for (long left = done - now; left > 0; left = done - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }

  private static void copy(Socket from, Socket to, Runnable beforeEach) throws IOException {
    try (from;
        to) {
      InputStream in = from.getInputStream();
      byte[] buffer = new byte[1 << 16];
      for (int length = in.read(buffer); length >= 0; length = in.read(buffer)) {
        beforeEach.run();
        to.getOutputStream().write(buffer, 0, length);
      }
    }
  }

  private static void start(Task task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.run();
              } catch (IOException closed) {
                // One end has hung up, and the other learns of it from its own socket.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
