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
 * The same file has the marks of the gates. It need not survive a power cut, since opening a
 * cluster reads the records.
 */
final class Flags {
  private static final VarHandle WORDS =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
  private static final int HOLDER_BITS = 10;

  /** The bits of a mark above these count the committers that have entered. */
  private static final int ENTRY_SHIFT = 16;

  private final ByteBuffer words;
  private final int shards;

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
    this.shards = shards;
    try (FileChannel channel =
        FileChannel.open(
            file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      words = channel.map(FileChannel.MapMode.READ_WRITE, 0, Long.BYTES * (2L * shards + 1));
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
    // A reader may have gone ahead of this commit while it was undecided.
    var unused = (long) WORDS.getAndAdd(words, markOffset(shard), 2L);
    if (!replace(shard, commit.word() & ~1, 0)) {
      replace(shard, commit.word() | 1, 0);
    }
  }

  private boolean replace(int shard, long expected, long word) {
    return WORDS.compareAndSet(words, shard * Long.BYTES, expected, word);
  }

  private int markOffset(int shard) {
    return (shards + shard) * Long.BYTES;
  }

  /** The mark of the shard's gate. It is odd while a committer may be inside. */
  long mark(int shard) {
    return (long) WORDS.getVolatile(words, markOffset(shard));
  }

  /** The caller holds the shard's write lock. Returns the new mark. */
  long enter(int shard) {
    while (true) {
      long mark = mark(shard);
      long next = ((mark >>> ENTRY_SHIFT) + 1) << ENTRY_SHIFT | 1;
      if (replace(shards + shard, mark, next)) {
        return next;
      }
    }
  }

  /** Makes the mark even, unless another committer has entered since it was this one. */
  void leave(int shard, long entered) {
    long mark = mark(shard);
    while ((mark & 1) == 1
        && mark >>> ENTRY_SHIFT == entered >>> ENTRY_SHIFT
        && !replace(shards + shard, mark, mark + 1)) {
      mark = mark(shard);
    }
  }

  /** Until when, in epoch milliseconds, a reader asks committers to wait. */
  long pause() {
    return (long) WORDS.getVolatile(words, markOffset(shards));
  }

  void setPause(long until) {
    WORDS.setVolatile(words, markOffset(shards), until);
  }
}
