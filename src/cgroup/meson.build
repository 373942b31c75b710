cgroup_lib = static_library('cgroup', 'cgroup.cpp', 'purge.cpp', 'usage.cpp', dependencies: base_dep)
cgroup_dep = declare_dependency(link_with: cgroup_lib, dependencies: base_dep)
