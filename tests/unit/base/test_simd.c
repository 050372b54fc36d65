#define SIMD_LANES 4
#include "base/simd.h"
#include "support/check.h"

TEST(exp_and_log_agree_with_libm)
{
    for (int i = -12000; i < 12000; i++) {
        float x = (float)i * 0.00993F, y = exp2f(x);
        assert_close(vf_exp2(vf_splat(x))[1] / exp2((double)x), 1, 3e-7);
        assert_close(vf_log(vf_splat(y))[2], log((double)y), 2e-7 * (1 + fabsf(x)));
    }
    assert_close(vf_exp(vf_splat(-INFINITY))[0], 0, 0);
    assert_close(vf_exp(vf_splat(0))[0], 1, 0);
}

TEST(reductions_include_every_lane)
{
    vf x = vf_from_int(vi_lanes()) - 5;
    assert_close(vf_sum(x), -14, 0);
    assert_close(vf_largest(x), -2, 0);
    assert_close(vf_largest(vf_abs(x)), 5, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_and_log_agree_with_libm),
        cmocka_unit_test(reductions_include_every_lane),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
