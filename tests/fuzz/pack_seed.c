/* pack_seed IN OUT: makes a seed in the packed format, which fuzzing could not find by itself. */
#include <stdio.h>

#include "dataset/dataset.h"
#include "formats/read.h"

int main(int argc, char **argv)
{
    dataset_t *data = nullptr;
    error_info_t error = {.message = "usage: pack_seed IN OUT"};
    int failed = argc != 3 ||
                 dataset_read(&data, argv[1], &(dataset_options_t){}, &error) != STATUS_OK ||
                 dataset_write(data, argv[2], &error) != STATUS_OK;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    dataset_free(data);
    return failed;
}
