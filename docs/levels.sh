#!/bin/bash
#SBATCH --job-name=levels
#SBATCH --time=10:00
#SBATCH --cpus-per-task=1
#SBATCH --array=1-4
#SBATCH --output=levels/%a.out

seq 1000000 | corral run xz "-$SLURM_ARRAY_TASK_ID" | wc -c
