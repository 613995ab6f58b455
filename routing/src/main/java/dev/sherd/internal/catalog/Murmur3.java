package dev.sherd.internal.catalog;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The token of Cassandra's Murmur3Partitioner: the first half of MurmurHash3 x64-128 with seed 0.
 * Unlike the reference algorithm it sign-extends the bytes after the last full block.
 */
final class Murmur3 {
  private static final long C1 = 0x87c37b91114253d5L;
  private static final long C2 = 0x4cf5ad432745937fL;

  private Murmur3() {}

  static long token(byte[] key) {
    ByteBuffer blocks = ByteBuffer.wrap(key).order(ByteOrder.LITTLE_ENDIAN);
    long h1 = 0;
    long h2 = 0;
    while (blocks.remaining() >= 16) {
      h1 = (Long.rotateLeft(h1 ^ mixLow(blocks.getLong()), 27) + h2) * 5 + 0x52dce729;
      h2 = (Long.rotateLeft(h2 ^ mixHigh(blocks.getLong()), 31) + h1) * 5 + 0x38495ab5;
    }
    long low = 0;
    long high = 0;
    for (int i = 0; blocks.hasRemaining(); i++) {
      long shifted = (long) blocks.get() << (i % 8 * 8);
      if (i < 8) {
        low ^= shifted;
      } else {
        high ^= shifted;
      }
    }
    return finish(h1 ^ mixLow(low), h2 ^ mixHigh(high), key.length);
  }

  /** The token of a number's eight big-endian bytes, without an array. */
  static long token(long key) {
    long low = 0;
    for (int i = 0; i < 8; i++) {
      low ^= (long) (byte) (key >>> (56 - i * 8)) << (i * 8);
    }
    return finish(mixLow(low), 0, 8);
  }

  private static long mixLow(long k) {
    return Long.rotateLeft(k * C1, 31) * C2;
  }

  private static long mixHigh(long k) {
    return Long.rotateLeft(k * C2, 33) * C1;
  }

  private static long finish(long low, long high, int length) {
    long h1 = (low ^ length) + (high ^ length);
    long h2 = (high ^ length) + h1;
    long token = avalanche(h1) + avalanche(h2);
    return token == Long.MIN_VALUE ? Long.MAX_VALUE : token;
  }

  private static long avalanche(long h) {
    long k = (h ^ (h >>> 33)) * 0xff51afd7ed558ccdL;
    k = (k ^ (k >>> 33)) * 0xc4ceb9fe1a85ec53L;
    return k ^ (k >>> 33);
  }
}
