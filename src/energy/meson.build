# Keepers link only this.
energy_account_lib = static_library(
  'energy-account', 'account.cpp', 'books.cpp', 'tariff.cpp',
  dependencies: base_dep,
)
energy_account_dep = declare_dependency(link_with: energy_account_lib, dependencies: base_dep)

# Each is a file in meters/; see meter.h.
freeipmi = dependency('libfreeipmi', required: get_option('ipmi'))
meter_files = ['cray', 'hwmon', 'nvidia', 'rapl'] + (freeipmi.found() ? ['ipmi'] : [])

meter_sources = []
meter_list = ''
foreach name : meter_files
  meter_sources += 'meters' / name + '.cpp'
  meter_list += ' CORRAL_METER_FILE(@0@)'.format(name)
endforeach
energy_lib = static_library(
  'energy',
  'bmc_replies.cpp', 'counter.cpp', 'kinds.cpp', 'ledger.cpp', 'monitor.cpp', 'node_total.cpp',
  'sampler.cpp', 'settings.cpp', 'sysfs.cpp', meter_sources,
  cpp_args: '-DCORRAL_METER_FILES=' + meter_list,
  dependencies: [energy_account_dep, freeipmi, gpu_drivers_dep],
)
energy_dep = declare_dependency(link_with: energy_lib, dependencies: energy_account_dep)
