fuzz_targets += {'keeper-inputs': [files('keeper_inputs.cpp'), keeper_dep]}
