#include "coalescent/observation.h"

#include <math.h>

/* However large the fitted errors, at least this fraction of the calls is taken as true. */
static constexpr double MIN_TRUE_FRACTION = 0.05;

double observation_get_retained_fraction(const observation_t *self)
{
    return (1 - self->uncallable_fraction) * (1 - self->multinucleotide_fraction);
}

double observation_correct_heterozygosity(const observation_t *self, double observed)
{
    double callable_fraction = 1 - self->uncallable_fraction;
    double artefacts = self->false_heterozygote_rate +
                       callable_fraction * self->repeat_fraction * self->repeat_heterozygosity;
    return fmax(observed - artefacts, MIN_TRUE_FRACTION * observed) /
           (callable_fraction * (1 - self->repeat_fraction));
}
