accounts_lib = static_library('accounts', 'lookup.cpp', dependencies: protocol_dep)
accounts_dep = declare_dependency(link_with: accounts_lib, dependencies: protocol_dep)
