# Keepers link only this.
energy_account_lib = static_library(
  'energy-account', 'account.cpp', 'books.cpp', 'tariff.cpp',
  dependencies: base_dep,
)
energy_account_dep = declare_dependency(link_with: energy_account_lib, dependencies: base_dep)
