/* The reader of stored tables, in every output format. Checksums are off, as for a table that an
 * earlier release stored, so validation alone must keep the reader within bounds. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "table/stream.h"

static constexpr int MAX_READS = 4; /* a few bytes can validly describe a very long table */

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void read_query(const char *path, const table_query_t *query)
{
    table_stream_t *stream = nullptr;
    error_info_t error;
    static char text[1 << 16];
    status_t status = table_stream_open(&stream, path, query, &error);
    size_t length = 1;
    for (int i = 0; i < MAX_READS && length > 0 && status == STATUS_OK; i++)
        status = table_stream_read(stream, text, sizeof text, &length, &error);
    table_stream_free(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const table_query_t queries[] = {
        {.format = "tsv"},
        {.format = "tsv", .region = "chr1:2000-9000", .haplotypes = "s0"},
        {.format = "json", .bins = "7"},
        {.format = "json", .region = "chr1:5001-5002"},
        {.format = "summary"},
        {.format = "trees", .contig = "chr1"},
        {.format = "trees", .contig = "chr1", .draw = "0"},
        {.format = "tree", .contig = "chr1", .position = "5000"},
        {.format = "bedgraph", .region = "chr1:2000-9000"},
    };
    int descriptor = memfd_create("table", 0);
    if (descriptor < 0 || write(descriptor, bytes, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        read_query(path, &queries[i]);
    close(descriptor);
    return 0;
}
