fuzz_targets += {'pmi1': [files('pmi1.cpp'), pmi1_dep]}
fuzz_targets += {'mpi-words': [files('words.cpp'), keeper_dep]}
