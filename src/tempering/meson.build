sources += files('batches.c', 'diagnosis.c', 'distance.c', 'free_energy.c', 'health.c', 'ladder.c',
                 'mixing.c', 'model.c', 'phases.c', 'renewal.c', 'reservoir.c', 'sampler.c',
                 'tempering.c', 'trajectory.c')
