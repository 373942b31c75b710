fuzz_targets += {'keeper-inputs': [files('keeper_inputs.cpp'), launch_dep]}
