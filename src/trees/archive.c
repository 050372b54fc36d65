#include "trees/archive.h"

#include <string.h>

/* The two bits are the call plus 1. */
void archive_pack_calls(const int8_t *call, size_t haplotype_count, uint8_t *packed)
{
    memset(packed, 0, archive_count_call_bytes(haplotype_count));
    for (size_t h = 0; h < haplotype_count; h++)
        packed[h / 4] |= (uint8_t)((call[h] + 1) << 2 * (h % 4));
}

void archive_unpack_calls(const uint8_t *packed, size_t haplotype_count, int8_t *call)
{
    static const int8_t CALL_OF_CODE[4] = {-1, 0, 1, 0};
    for (size_t h = 0; h < haplotype_count; h++)
        call[h] = CALL_OF_CODE[packed[h / 4] >> 2 * (h % 4) & 3];
}
