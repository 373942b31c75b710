// Slurm's headers for a SPANK plugin.
#pragma once

#include <slurm/slurm.h>
// It declares the callbacks outside its own extern "C".
extern "C" {
#include <slurm/spank.h>
}
