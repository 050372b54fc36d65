/* Run by the build: prints the C source of flow_maps. Given any argument it prints the field
 * itself, for the benchmark that compares it with Gamma-SMC's. */
#include <math.h>
#include <stdio.h>

#include "tmrca/field.h"
#include "tmrca/maps.h"

static void follow(const field_t *field, int i, int j, flow_map_t *maps)
{
    const double oldest_mean = 100; /* the field's edge: older beliefs are brought back to it */
    belief_t from = {map_grid_line(i), map_grid_line(j)};
    belief_t belief = {from.alpha, fmax(from.beta, from.alpha / oldest_mean)};
    for (int rung = 0; rung < MAP_RUNGS; rung++) {
        double reached = rung > 0 ? map_distance(rung - 1) : 0;
        belief = field_advance(field, belief, map_distance(rung) - reached);
        maps[rung][i][j][0] = (float)(belief.alpha - from.alpha);
        maps[rung][i][j][1] = (float)(belief.beta - from.beta);
    }
}

static void print_map(flow_map_t map)
{
    for (int i = 0; i < MAP_ALPHAS; i++) {
        printf("{");
        for (int j = 0; j < MAP_BETAS; j++)
            printf("{%.6g,%.6g},", map[i][j][0], map[i][j][1]);
        printf("},\n");
    }
}

static void print_maps(const field_t *field)
{
    static flow_map_t maps[MAP_RUNGS];
    for (int i = 0; i < MAP_ALPHAS; i++)
        for (int j = 0; j < MAP_BETAS; j++)
            follow(field, i, j, maps);
    printf("#include \"tmrca/maps.h\"\nconst flow_map_t flow_maps[MAP_RUNGS] = {\n");
    for (int rung = 0; rung < MAP_RUNGS; rung++) {
        printf("{");
        print_map(maps[rung]);
        printf("},\n");
    }
    printf("};\n");
}

static void print_field(const field_t *field)
{
    for (int i = 0; i < FIELD_MEANS; i++)
        for (int j = 0; j < FIELD_CVS; j++)
            printf("%g %g\n", field->velocity[i][j].mean, field->velocity[i][j].cv);
}

int main(int argc, char **argv)
{
    (void)argv;
    static field_t field;
    field_init(&field);
    (argc > 1 ? print_field : print_maps)(&field);
    return fflush(stdout) != 0 || ferror(stdout);
}
