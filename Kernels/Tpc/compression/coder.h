// The entropy coder: range asymmetric numeral systems (rANS), with 64 bits of state.
//
// A value is a symbol and up to 16 plain bits. The symbol holds its sign, its order of magnitude
// and the next two bits. Symbol and plain bits go into the state in one step.
#ifndef GPURECO_KERNELS_TPC_COMPRESSION_CODER_H
#define GPURECO_KERNELS_TPC_COMPRESSION_CODER_H

#include "Base/kernel/dialect.h"

/// Between values, the state is at least this, and below 2^32 times this.
GR_DEFINE u64 least_state = 1UL << 31;

/// The symbols from 0 are 0, -1, 1, -2, ... 7, -8; then 8 and 9, -9 and -10, and so on.
GR_FN u32 symbol_of(int value) {
  const u32 size = (u32)(value ^ value >> 31);
  const u32 plain_bits = (bits_of((float)(int)(size | 4)) >> 23) - 129;
  return 2 * (4 * plain_bits + (size >> plain_bits)) + ((u32)value >> 31);
}
GR_FN u32 plain_bits_of(u32 symbol) { return max_u(symbol / 8, 1) - 1; }
GR_FN int base_of(u32 symbol) {
  return (int)(symbol / 2 - 4 * plain_bits_of(symbol)) ^ -(int)(symbol % 2);
}

/// rANS writes a stream from its end. So the model first notes each value, with its table.
enum { table_bits = 9 };
GR_FN u32 note_of(int table, int value) { return (u32)value << table_bits | (u32)table; }

/// Adds a noted value to the state. Before that, a word may have to go out, below `*end`. The word
/// there is overwritten even if none does.
GR_FN u64 put_value(u64 state, u32 note, GR_GLOBAL const Table* tables, GR_GLOBAL u32* words,
                    u32* end) {
  const int value = (int)note >> table_bits;
  const Symbol symbol = tables[note % (1U << table_bits)].symbols[symbol_of(value)];
  const u64 slots = (u32)(symbol.end - symbol.start);
  const u32 is_full = state >= slots << (63 - slot_bits - symbol.plain_bits) ? 1 : 0;
  words[*end - 1] = (u32)state;
  *end -= is_full;
  const u64 kept = state >> (32 * is_full);
  const u64 rest = kept / slots;
  const u64 plain = (u32)value & ((1U << symbol.plain_bits) - 1);
  return ((rest << symbol.plain_bits | plain) << slot_bits) + (kept - rest * slots) + symbol.start;
}

/// One stream, for the model. One model serves both directions: it hands `code` what it expects and
/// what is, and gets back what is. In decoding, what it hands over as that is ignored.
typedef struct Coder {
  bool is_decoding;

  GR_GLOBAL u32* note;    ///< The next.
  GR_GLOBAL u32* counts;  ///< By table and symbol.

  GR_GLOBAL const Table* tables;
  GR_GLOBAL const u32* word;  ///< The next. Each value looks at one, and takes at most that.
  u64 state;
} Coder;

GR_FN int take_value(Coder* coder, GR_GLOBAL const Table* table) {
  const u32 slot = (u32)coder->state % (1U << slot_bits);
  GR_GLOBAL const Symbol* symbol = &table->symbols[table->index[slot >> (slot_bits - index_bits)]];
  while (symbol->end <= slot) ++symbol;
  const u64 above = coder->state >> slot_bits;
  const u64 rest = above >> symbol->plain_bits;
  const u64 state = (u32)(symbol->end - symbol->start) * rest + (slot - symbol->start);
  // Arithmetic in place of a branch, which no processor could predict.
  const u64 refill = 0 - (u64)(state < least_state);
  coder->state = state ^ ((state ^ (state << 32 | *coder->word)) & refill);
  coder->word += refill & 1;
  return (int)((u32)above + (((u32)symbol->base - (u32)rest) << symbol->plain_bits));
}

GR_FN int code(Coder* coder, int table, int expected, int actual) {
  if (coder->is_decoding) return expected + take_value(coder, coder->tables + table);
  *coder->note++ = note_of(table, actual - expected);
  fetch_add(&coder->counts[(u32)table * symbol_count + symbol_of(actual - expected)], 1);
  return actual;
}

#endif
