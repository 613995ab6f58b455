package dev.sherd.internal.commit.redo;

import dev.sherd.internal.sql.SqlState;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * One word for each shard, in a file that every process maps into memory. It is set while a commit
 * may have been decided and not have reached that shard. Every statement reads it, which is cheap.
 * It need not survive a power cut, since opening a cluster reads the records.
 */
final class Flags {
  private static final VarHandle WORDS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final int HOLDER_BITS = 10;

  private final ByteBuffer words;

  /**
   * A commit that a shard may lack.
   *
   * @param id from 1 to {@link #MOST_ID}
   * @param abandoned whether its own transaction is known to have let go of the shard
   */
  record Pending(long id, int holder, boolean abandoned) {
    static final long MOST_ID = Long.MAX_VALUE >>> (HOLDER_BITS + 1);

    private long word() {
      return (id << HOLDER_BITS | holder) << 1 | (abandoned ? 1 : 0);
    }
  }

  Flags(Path file, int shards) throws SQLException {
    try (FileChannel channel =
        FileChannel.open(
            file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      words = channel.map(FileChannel.MapMode.READ_WRITE, 0, (long) Long.BYTES * shards);
    } catch (IOException e) {
      throw SqlState.CANNOT_CONNECT.error(
          "Cannot open " + file + ": " + e + ". It and its folder must be writable.", e);
    }
  }

  @Nullable Pending get(int shard) {
    long word = (long) WORDS.getVolatile(words, shard * Long.BYTES);
    return word == 0
        ? null
        : new Pending(
            word >>> (HOLDER_BITS + 1),
            (int) (word >>> 1) & ((1 << HOLDER_BITS) - 1),
            (word & 1) == 1);
  }

  /** The caller holds the shard's write lock. */
  void set(int shard, Pending commit) {
    WORDS.setVolatile(words, shard * Long.BYTES, commit.word());
  }

  /** Does nothing if the flag has moved on to another commit. */
  void abandon(int shard, Pending commit) {
    replace(shard, commit.word() & ~1, commit.word() | 1);
  }

  /** Does nothing if the flag has moved on to another commit. */
  void clear(int shard, Pending commit) {
    if (!replace(shard, commit.word() & ~1, 0)) {
      replace(shard, commit.word() | 1, 0);
    }
  }

  private boolean replace(int shard, long expected, long word) {
    return WORDS.compareAndSet(words, shard * Long.BYTES, expected, word);
  }
}
