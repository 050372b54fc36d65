/* Files that cannot be used are named for what they are. */
#include "support/fixture.h"

#define CASE(bytes, message) {bytes, sizeof(bytes) - 1, message}

TEST(each_kind_has_its_own_message)
{
    static const struct {
        const char *bytes;
        size_t size;
        const char *message;
    } cases[] = {
        CASE("", "empty"),
        CASE("Dear colleague,\n", "starts with 'Dear colleague,'"),
        CASE("TBI\1\0\0", "index"),
        CASE("CSI\1\0\0", "index"),
        CASE("chr1\t248956422\t112\t70\t71\nchr2\t500\t252513167\t70\t71\n", "index"),
        CASE("0\t10001\t5000\t1234\t200\t3000\n", "index"),
        CASE("PK\3\4\0\0[Content_Types].xml", "Save As"),
        CASE("\xd0\xcf\x11\xe0\0\0", "Save As"),
        CASE("PK\3\4\0\0calls.vcf", "unzip"),
        CASE("\x28\xb5\x2f\xfd\0\0", "zstd -d"),
        CASE("BAM\1\0\0\0\0", "bcftools mpileup"),
        CASE("CRAM\3\0\0\0", "alignment of reads"),
        CASE("@HD\tVN:1.6\nr1\t0\tchr1\t5\t60\t4M\t*\t0\t0\tACGT\tIIII\n", "alignment of reads"),
        CASE("r1\t0\t1\t5\t60\t4M\t*\t0\t0\tACGT\tIIII\n", "alignment of reads"),
        CASE("@r1 1:N\nACGT\n+\nIIII\n@r1 2:N\nACGT\n+\nIIII\n", "sequencing reads"),
        CASE(">a\nACGTACGTAAGGCCTTACGTAC-A\n>b\nACGTACGTAAGGCCTTACGTRCGA\n", "snp-sites"),
        CASE("2 12\na ACGTACGTAAGG\nb ACGTACGTAAGC\n", "snp-sites"),
        CASE("\x6c\x1b\x10\0\0\0", "plink2 --pfile"),
        CASE("#CHROM\tPOS\tID\tREF\tALT\n1\t5\t.\tA\tG\n", "plink2 --pfile"),
        CASE("1 a 10 A G 1 0 0 0 1 0\n1 b 20 A G 0 1 0 0 1 0\n1 c 30 A G 0 0 1 1 0 0\n"
             "1 d 40 A G 1 0 0 0 0 1\n",
             "gensample2vcf"),
        CASE("0129\n2210\n", "EIGENSTRAT"),
        CASE("<!DOCTYPE html>\n", "web page"),
        CASE("\xff\xfe"
             "1\0\t\0",
             "UTF-8"),
    };
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        dataset_t *dataset;
        error_info_t error;
        assert_refused(read_bytes(&dataset, cases[k].bytes, cases[k].size, &error), ERR_INPUT,
                       &error, cases[k].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kind_has_its_own_message)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
