fuzz_targets += {'bmc-replies': [files('bmc_replies.cpp'), energy_dep]}
