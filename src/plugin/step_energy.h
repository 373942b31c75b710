// How the energy plugin reaches the SPANK plugin's link to corral, within one slurmstepd.
#pragma once

/// What Slurm is to book for this step so far. False if that is not known.
extern "C" bool corral_step_energy(double* joules, double* watts) noexcept;
