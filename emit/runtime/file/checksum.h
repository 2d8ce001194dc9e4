/* CRC-32 as zlib and PNG compute it, four bytes at a time. The tables are the caller's, so that no
   thread has to be the first to fill them. */
#ifndef REW_CHECKSUM_H
#define REW_CHECKSUM_H

#include "base/compiler.h"

typedef struct rew_checksum {
  uint32_t value;
  uint32_t tables[4][256];
} rew_checksum;

REW_COLD void rew_checksum_open(rew_checksum *sum) {
  sum->value = 0;
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (0xedb88320u & (0 - (crc & 1)));
    sum->tables[0][byte] = crc;
  }
  for (int table = 1; table < 4; table++) {
    for (int byte = 0; byte < 256; byte++) {
      uint32_t crc = sum->tables[table - 1][byte];
      sum->tables[table][byte] = crc >> 8 ^ sum->tables[0][crc & 255];
    }
  }
}

REW_OUTLINE void rew_checksum_add(rew_checksum *sum, const void *data, size_t count) {
  const unsigned char *at = (const unsigned char *)data;
  uint32_t crc = ~sum->value;
  for (; count >= 4; count -= 4, at += 4) {
    crc ^= (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
    crc = sum->tables[3][crc & 255] ^ sum->tables[2][crc >> 8 & 255] ^ sum->tables[1][crc >> 16 & 255] ^
          sum->tables[0][crc >> 24];
  }
  while (count--) crc = crc >> 8 ^ sum->tables[0][(crc ^ *at++) & 255];
  sum->value = ~crc;
}

#endif
