#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/fixture.h"

static const char GVCF[] =
    VCF("a b") "1 1 . A <*> . . END=99 GT 0|0 .|.\n"
               "1 100 . A C . . AA=C GT 0|1 .|1\n1 101 . A C . . . GT 1|1 1|0\n";

typedef struct {
    size_t size;
    unsigned char byte[2048];
} bytes_t;

static bytes_t pack(const dataset_t *data)
{
    bytes_t packed;
    error_info_t error;
    const char *path = temporary_file("", 0);
    assert_ok(dataset_write(data, path, &error), &error);
    FILE *file = fopen(path, "rb");
    if (file == nullptr)
        abort();
    packed.size = fread(packed.byte, 1, sizeof packed.byte, file);
    fclose(file);
    unlink(path);
    return packed;
}

static const char NO_SITES[] = VCF("a");

TEST(packing_what_was_unpacked_gives_the_same_bytes)
{
    const char *const texts[] = {
        GVCF, ">1\nTKNT\n", "1 5 9\n", "pos chr cM\n1 1 0\n9 1 2\n", "0 1\n1 0\n", NO_SITES};
    for (size_t k = 0; k < COUNT_OF(texts); k++) {
        fixture_t f = {};
        const dataset_t *original = fixture_read(&f, texts[k]);
        bytes_t first = pack(original);
        dataset_t *mapped;
        assert_ok(read_bytes(&mapped, first.byte, first.size, &f.error), &f.error);
        assert_string_equal(dataset_get_format(mapped), dataset_get_format(original));
        bytes_t second = pack(mapped);
        assert_int_equal(first.size, second.size);
        assert_memory_equal(first.byte, second.byte, first.size);
        dataset_free(mapped);
        fixture_free(&f);
    }
}

TEST(a_mapped_file_gives_the_same_cohort)
{
    fixture_t f = {};
    bytes_t packed = pack(fixture_read(&f, GVCF));
    assert_ok(read_bytes(&f.dataset[f.dataset_count++], packed.byte, packed.size, &f.error),
              &f.error);
    f.genotypes[f.request.genotype_count++] = f.dataset[1];
    assert_ok(fixture_build(&f), &f.error);
    assert_string_equal(fixture_sites(&f), "100:01.1 101:1110");
    assert_close(f.cohort.individual[1].called_bp, 1, 0);
    fixture_free(&f);
}

TEST(a_newer_or_shortened_file_is_refused)
{
    fixture_t f = {};
    bytes_t packed = pack(fixture_read(&f, GVCF));
    dataset_t *data;
    for (size_t size = 8; size < packed.size; size++)
        assert_refused(read_bytes(&data, packed.byte, size, &f.error), ERR_INPUT, &f.error,
                       "damaged");
    packed.byte[8]++;
    assert_refused(read_bytes(&data, packed.byte, packed.size, &f.error), ERR_INPUT, &f.error,
                   "packed in version");
    fixture_free(&f);
}

TEST(every_flipped_bit_is_rejected)
{
    fixture_t f = {};
    bytes_t packed = pack(fixture_read(&f, GVCF));
    for (size_t bit = 0; bit < 8 * packed.size; bit++) {
        dataset_t *data;
        packed.byte[bit / 8] ^= 1 << bit % 8;
        assert_int_equal(read_bytes(&data, packed.byte, packed.size, &f.error), ERR_INPUT);
        packed.byte[bit / 8] ^= 1 << bit % 8;
    }
    fixture_free(&f);
}

TEST(substitution_classes_survive_sorting_packing_and_sample_selection)
{
    fixture_t f = {.request = {.samples = (const char *[]){"b"}, .sample_count = 1}};
    bytes_t packed = pack(fixture_read(&f, VCF("a b") "1 40 . T c . . . GT 0|1 0|1\n"
                                                      "1 10 . G A . . . GT 0|1 0|1\n"
                                                      "1 20 . A T . . . GT 0|1 0|1\n"
                                                      "1 30 . C G . . . GT 0|1 0|1\n"));
    assert_ok(read_bytes(&f.dataset[f.dataset_count++], packed.byte, packed.size, &f.error),
              &f.error);
    f.genotypes[f.request.genotype_count++] = f.dataset[1];
    assert_ok(fixture_build(&f), &f.error);
    assert_int_equal(*f.cohort.transition, 0b1001);
    assert_int_equal(*f.cohort.reference_is_cg, 0b0101);
    fixture_free(&f);
}

TEST(placeholder_alleles_give_no_substitution_classes)
{
    fixture_t f = {};
    assert_null(fixture_cohort(&f, VCF("a") "1 10 . 0 1 . . . GT 0|1\n")->transition);
    fixture_free(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packing_what_was_unpacked_gives_the_same_bytes),
        cmocka_unit_test(a_mapped_file_gives_the_same_cohort),
        cmocka_unit_test(a_newer_or_shortened_file_is_refused),
        cmocka_unit_test(every_flipped_bit_is_rejected),
        cmocka_unit_test(substitution_classes_survive_sorting_packing_and_sample_selection),
        cmocka_unit_test(placeholder_alleles_give_no_substitution_classes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
