/* A large VCF reads the same on any number of threads. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/rng.h"
#include "dataset/dataset_internal.h"
#include "formats/read.h"
#include "support/fixture.h"

static constexpr int RECORDS = 60000;
static constexpr int SAMPLES = 4;
static constexpr int HEADER_LINES = 1;

/* Lines of uneven length and kind, on many contigs. The two at `faulty` end in `fault`. */
static const char *write_large_vcf(const size_t faulty[2], const char *fault)
{
    static const char *const calls[] = {"0|0", "0|1", "1/0:7", "1|1", "./.", "0/0:0", "0/1/1"};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    rng_t rng = rng_stream(1, 0);
    fputs("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\ta\tb\tc\td\n", out);
    for (size_t k = 0; k < RECORDS; k++) {
        fprintf(out, "scaffold%zu\t%zu\t.\tA\t%s\t.\t%s\t.\tGT:DP", k / 70, 1 + 9 * (k % 70) / 10,
                k % 5 == 0 ? "C,G,TT" : "C", k % 11 == 0 ? "low" : "PASS");
        for (size_t i = 1; i < SAMPLES; i++)
            fprintf(out, "\t%s", calls[rng_below(&rng, COUNT_OF(calls))]);
        fprintf(out, "\t%s\n", k == faulty[0] || k == faulty[1] ? fault : "0/1");
    }
    fclose(out);
    const char *path = temporary_file(text, size);
    free(text);
    return path;
}

static status_t read_with_threads(size_t threads, dataset_t **data, const char *path,
                                  error_info_t *error)
{
    return dataset_read(data, path, &(dataset_options_t){.threads = threads}, error);
}

static void assert_same(const dataset_t *one, const dataset_t *other)
{
    assert_memory_equal(&one->head, &other->head, sizeof one->head);
    dataset_array_t first[DATASET_ARRAYS], second[DATASET_ARRAYS];
    dataset_get_arrays(one, first);
    dataset_get_arrays(other, second);
    for (size_t k = 0; k < DATASET_ARRAYS; k++)
        assert_memory_equal(*(void **)first[k].pointer, *(void **)second[k].pointer,
                            first[k].bytes);
}

TEST(the_dataset_is_the_same)
{
    const char *path = write_large_vcf((size_t[]){RECORDS, RECORDS}, "");
    dataset_t *one, *many;
    error_info_t error;
    assert_ok(read_with_threads(1, &one, path, &error), &error);
    assert_int_equal(one->sample[SAMPLES - 1].unphased, RECORDS);
    assert_true(one->head.tally.polyploid > 0 && one->head.tally.merged > 0);
    for (size_t threads = 2; threads < 40; threads *= 4) {
        assert_ok(read_with_threads(threads, &many, path, &error), &error);
        assert_same(one, many);
        dataset_free(many);
    }
    dataset_free(one);
    unlink(path);
}

TEST(the_first_of_two_errors_is_reported)
{
    for (size_t apart = 1; apart < RECORDS / 2; apart *= 7) {
        const size_t first = RECORDS / 2 - apart;
        const char *path = write_large_vcf((size_t[]){first, RECORDS / 2}, "0/9");
        char words[60];
        snprintf(words, sizeof words, "line %zu: sample d has allele 9", HEADER_LINES + first + 1);
        dataset_t *data;
        error_info_t error;
        assert_refused(read_with_threads(8, &data, path, &error), ERR_INPUT, &error, words);
        unlink(path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_dataset_is_the_same),
        cmocka_unit_test(the_first_of_two_errors_is_reported),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
