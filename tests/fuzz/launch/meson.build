fuzz_targets += {
  'batch-script': [files('batch_script.cpp'), commands_dep],
  'keeper-inputs': [files('keeper_inputs.cpp'), keeper_dep],
  'request': [files('request.cpp'), [keeper_dep, corrald_dep]],
}
