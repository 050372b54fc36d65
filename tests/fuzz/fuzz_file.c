/* Every text format and the packed one, from telling which it is to walking its tracks. */
#include <string.h>

#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size >= 3 && (bytes[0] == 0x1f || memcmp(bytes, "BCF", 3) == 0))
        return -1; /* gzip and BCF are htslib's to decode */
    dataset_t *data = exercise_read(bytes, size);
    if (data != nullptr)
        exercise_dataset(data);
    dataset_free(data);
    return 0;
}
