#include "support/check.h"

/* GCC misjudges the sizes of Arb's one-element array types. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#include <acb_hypgeom.h>

#include "base/memory.h"
#include "tmrca/field.h"
#include "tmrca/maps.h"

static constexpr int BITS = 128;
static constexpr int TERMS = 6000;

/* e^shift ∫_0^t e^(sign s) f(s) ds, where the integral is (βt)^α M(α, α + 1, -z) / Γ(α + 1) with
 * z = (β - sign) t. Kummer's transformation, e^-z M(1, α + 1, z), avoids cancellation. */
static double compute_kummer_term(belief_t belief, double t, double sign, double shift)
{
    double z = (belief.beta - sign) * t;
    acb_ptr x = _acb_vec_init(3); /* α + 1, z, M */
    acb_one(x + 2);
    acb_set_d(x, belief.alpha + 1);
    acb_set_d(x + 1, z);
    if (z < -100) /* the series would alternate; here Arb's asymptotic form serves */
        acb_hypgeom_m(x + 2, x + 2, x, x + 1, 0, BITS);
    else
        acb_hypgeom_pfq_direct(x + 2, nullptr, 0, x, 1, x + 1, TERMS, 4 * BITS);
    assert_true(acb_rel_accuracy_bits(x + 2) > 40);
    acb_log(x + 2, x + 2, BITS);
    double ln_kummer = arf_get_d(arb_midref(acb_realref(x + 2)), ARF_RND_NEAR) - z;
    _acb_vec_clear(x, 3);
    return exp(shift + ln_kummer + belief.alpha * log(belief.beta * t) - lgamma(belief.alpha + 1));
}

static double compute_kummer_form(belief_t belief, double t)
{
    double tail = 1 - compute_kummer_term(belief, t, 0, 0), joined = 1 - exp(-2 * t);
    double f =
        exp(belief.alpha * log(belief.beta * t) - belief.beta * t - lgamma(belief.alpha)) / t;
    return (compute_kummer_term(belief, t, 1, -t) - compute_kummer_term(belief, t, -1, -t) +
            joined * tail) /
               2 -
           (t / 2 + joined / 4) * f;
}

TEST(the_perturbation_is_the_kummer_form_at_the_corners_and_inside)
{
    const int node[][2] = {{0, 0}, {0, 49}, {50, 0}, {50, 49}, {36, 40}, {30, 25}, {20, 45}};
    for (size_t n = 0; n < COUNT_OF(node); n++) {
        belief_t belief = field_belief(field_node(node[n][0], node[n][1]));
        perturbation_t d;
        field_perturbation(belief, &d);
        double largest = 0;
        for (int i = 0; i < FIELD_TIMES; i++)
            largest = fmax(largest, fabs(d.change[i]));
        assert_true(largest > 0);
        for (int i = 9; i < FIELD_TIMES; i += 13)
            assert_close(d.change[i], compute_kummer_form(belief, d.time[i]), 1e-5 * largest);
    }
    flint_cleanup();
}

TEST(the_prior_does_not_move)
{
    field_vector_t velocity = field_project((belief_t){1, 1});
    assert_close(velocity.mean, 0, 1e-6);
    assert_close(velocity.cv, 0, 1e-6);
}

/* A sharp belief at t only loses mass, at the rate k = t/2 + (1 - e^-2t)/4 of visible
 * recombinations. Projecting -k f on a normal's derivative by ln sd gives 2k/3. */
TEST(a_sharp_belief_widens_at_the_rate_of_recombination)
{
    for (int decade = -5; decade <= 0; decade++) {
        double t = exp10(decade), rate = t / 2 - expm1(-2 * t) / 4;
        field_vector_t velocity = field_project((belief_t){1e4, 1e4 / t});
        assert_close(velocity.cv * M_LN10, 2 * rate / 3, 0.02 * rate);
    }
}

static int make_field(void **state)
{
    static field_t field;
    field_init(&field);
    *state = &field;
    return 0;
}

TEST(lookup_interpolates_inside_and_clips_outside)
{
    const field_t *field = *state;
    field_vector_t point = {-0.43, -0.37};
    field_vector_t actual = field_lookup(field, point),
                   expected = field_project(field_belief(point));
    assert_close(actual.mean, expected.mean, 0.03 * fabs(expected.mean));
    assert_close(actual.cv, expected.cv, 0.03 * fabs(expected.cv));
    assert_close(field_lookup(field, (field_vector_t){5, -3}).cv, field->velocity[50][0].cv, 1e-12);
}

TEST(the_built_maps_follow_the_field)
{
    for (int rung = 0; rung < MAP_RUNGS; rung += 6) {
        belief_t from = {map_grid_line(6), map_grid_line(11)};
        belief_t to = field_advance(*state, from, map_distance(rung));
        assert_close(flow_maps[rung][6][11][0] / (to.alpha - from.alpha), 1, 0.01);
        assert_close(flow_maps[rung][6][11][1] / (to.beta - from.beta), 1, 0.01);
        assert_int_equal(map_rung(0.99F * map_distance(rung)), rung);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_perturbation_is_the_kummer_form_at_the_corners_and_inside),
        cmocka_unit_test(the_prior_does_not_move),
        cmocka_unit_test(a_sharp_belief_widens_at_the_rate_of_recombination),
        cmocka_unit_test(lookup_interpolates_inside_and_clips_outside),
        cmocka_unit_test(the_built_maps_follow_the_field),
    };
    return cmocka_run_group_tests(tests, make_field, nullptr);
}
