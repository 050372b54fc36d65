/* The packed file, which dataset_write() makes. Little-endian, each part at a multiple of 8 bytes:
 *
 *     signature, version     8 bytes each
 *     checksum               8 bytes: the CRC-32 of everything after it
 *     head_bytes, tally_bytes  8 bytes each: the sizes of the next two parts
 *     head, tally            dataset_head_t, possibly without its latest fields, which are then 0
 *     arrays                 those of dataset_get_arrays(), with the sizes that the head implies
 *
 * Version 1 has neither the checksum nor the two sizes, which are 104 and 48. */
#pragma once

#include "dataset/dataset_internal.h"

#define PACKED_SIGNATURE "\211ESCAPE\n"

static constexpr int PACKED_SIGNATURE_BYTES = 8;
static constexpr int PACKED_VERSION = 2;

/* Maps an open file that starts with the signature. The descriptor may be closed afterwards. */
status_t packed_open(dataset_t **self, int descriptor, error_info_t *error);
