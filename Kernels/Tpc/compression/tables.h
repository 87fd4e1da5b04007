// From how often symbols occur to the tables that code them.
#ifndef GPURECO_KERNELS_TPC_COMPRESSION_TABLES_H
#define GPURECO_KERNELS_TPC_COMPRESSION_TABLES_H

#include "Kernels/Tpc/compression/coder.h"

/// A symbol's weight is the root of its count, rounded up from n(n + 1): its steps are as large as
/// the count's statistical error, so it is short to store and loses almost nothing.
GR_FN void weigh_symbols(Work work, GR_GLOBAL const u32* counts, GR_GLOBAL u16* weights) {
  GR_FOR_EACH (i, work, work.items) {
    u32 root = 0;
    for (u32 bit = 1U << 15; bit != 0; bit /= 2) {
      if ((root + bit) * (root + bit - 1) < counts[i]) root += bit;
    }
    weights[i] = (u16)root;
  }
}

/// Each symbol with a weight gets one slot, and the rest go by the squares of the weights. In a
/// table without weights, which only a damaged file uses, the first symbol gets all.
GR_FN void share_slots(GR_GLOBAL const u16* weights, GR_GLOBAL Table* table) {
  u64 total = 0;
  u32 spare = 1U << slot_bits;
  for (u32 symbol = 0; symbol < symbol_count; ++symbol) {
    total += (u64)weights[symbol] * weights[symbol];
    spare -= weights[symbol] != 0 ? 1 : 0;
  }
  u64 sum = 0;
  u32 used = 0;
  u32 start = 0;
  for (u32 symbol = 0; symbol < symbol_count; ++symbol) {
    sum += (u64)weights[symbol] * weights[symbol];
    used += weights[symbol] != 0 ? 1 : 0;
    const u32 end = total != 0 ? used + (u32)(sum * spare / total) : spare;
    const Symbol own = {(u16)start, (u16)end, (short)base_of(symbol), (u16)plain_bits_of(symbol)};
    table->symbols[symbol] = own;
    start = end;
  }
}

GR_FN void make_tables(Work work, GR_GLOBAL const u16* weights, GR_GLOBAL Table* tables) {
  GR_FOR_EACH (i, work, work.items) share_slots(weights + i * symbol_count, tables + i);
}

/// An item is one entry of one table's index.
GR_FN void index_tables(Work work, GR_GLOBAL Table* tables) {
  GR_FOR_EACH (i, work, work.items) {
    GR_GLOBAL Table* table = tables + (i >> index_bits);
    const u32 entry = i % (1U << index_bits);
    u32 symbol = 0;
    for (u32 bit = 128; bit != 0; bit /= 2) {
      const u32 end = table->symbols[min_u(symbol + bit, symbol_count) - 1].end;
      symbol += end <= entry << (slot_bits - index_bits) ? bit : 0;
    }
    table->index[entry] = (u8)symbol;
  }
}

#endif
