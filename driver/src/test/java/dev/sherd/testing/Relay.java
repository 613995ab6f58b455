package dev.sherd.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** A loopback port in front of a test server, which can go down and come back. */
public final class Relay implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final List<Socket> sockets = new ArrayList<>();
  private final int serverPort;
  private boolean down;

  Relay(int serverPort) throws IOException {
    this.serverPort = serverPort;
    inBackground(this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  /** Cuts every connection and hangs up on new ones. The port stays taken, so it can come back. */
  public synchronized void goDown() throws IOException {
    down = true;
    for (Socket socket : sockets) {
      socket.close();
    }
    sockets.clear();
  }

  public synchronized void comeBack() {
    down = false;
  }

  /** How many connections through it are open. */
  public synchronized long connections() {
    return sockets.stream().filter(socket -> !socket.isClosed()).count() / 2;
  }

  private void accept() throws IOException {
    while (true) {
      join(listener.accept());
    }
  }

  private synchronized void join(Socket client) throws IOException {
    if (down) {
      client.close();
      return;
    }
    Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
    for (Socket socket : List.of(client, server)) {
      socket.setTcpNoDelay(true);
      sockets.add(socket);
    }
    inBackground(() -> copy(client, server));
    inBackground(() -> copy(server, client));
  }

  private static void copy(Socket from, Socket to) throws IOException {
    try (from;
        to) {
      from.getInputStream().transferTo(to.getOutputStream());
    }
  }

  private interface Job {
    void run() throws IOException;
  }

  private static void inBackground(Job job) {
    Thread thread =
        new Thread(
            () -> {
              try {
                job.run();
              } catch (IOException expected) {
                // Every job ends by the closing of its socket.
              }
            },
            "relay");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    goDown();
  }
}
