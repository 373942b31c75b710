# It uses only rpm's own macros, so that it builds on any distribution.
%global unitdir %{_prefix}/lib/systemd/system
%global catalogdir %{_prefix}/lib/systemd/catalog
%global tmpfilesdir %{_exec_prefix}/lib/tmpfiles.d
# corral is tested without link-time optimisation.
%global _lto_cflags %{nil}
%bcond_without check

Name:           corral
# scripts/package fills in these two, and the changelog.
Version:        0
Release:        0%{?dist}
Summary:        Run and account for compute jobs in systemd units
License:        GPL-3.0-or-later
Group:          System/Daemons
Source0:        corral-%{version}.tar.gz

BuildRequires:  gcc-c++ >= 11
BuildRequires:  libstdc++-static
BuildRequires:  meson >= 0.61
BuildRequires:  scdoc
BuildRequires:  /usr/bin/sdbus-c++-xml2cpp
BuildRequires:  pkgconfig(fmt)
BuildRequires:  pkgconfig(hwloc)
BuildRequires:  pkgconfig(libfreeipmi)
BuildRequires:  pkgconfig(liblz4)
BuildRequires:  pkgconfig(libsystemd) >= 247
BuildRequires:  pkgconfig(libxxhash)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  msgpack-devel
BuildRequires:  pkgconfig(nlohmann_json)
BuildRequires:  pkgconfig(pmix) >= 3.2
BuildRequires:  pkgconfig(sdbus-c++)
BuildRequires:  pkgconfig(sqlite3)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  slurm-devel
%if %{with check}
BuildRequires:  pkgconfig(gmock)
BuildRequires:  pkgconfig(gtest)
%endif

Requires:       dbus
Requires:       polkit
Requires:       systemd >= 247
Recommends:     corral-energyd
Suggests:       cockpit-corral
Suggests:       openssh-server

%description
corral is the node side of a compute cluster. It gives each job its CPUs,
memory and GPUs, leaves no process behind, keeps a record of what each job
used, and copies files to many nodes at once. It runs alone on one machine, or
under Slurm on many.

%package energyd
Summary:        Energy service for corral
Group:          System/Daemons
Requires:       corral = %{version}-%{release}

%description energyd
This service reads the node's meters (the BMC, RAPL, hwmon and GPUs), and
shares their energy out among corral's jobs.

%package slurm
Summary:        Plugins that have corral watch and account for Slurm's jobs
Group:          System/Daemons
Requires:       corral = %{version}-%{release}
# Slurm's daemons die of an energy plugin that was built for any other version.
Requires:       slurm = %(printf '#include <slurm/slurm_version.h>\nSLURM_VERSION_NUMBER' | cpp -P 2>/dev/null | { read -r n; printf '%%d.%%02d.%%d' $((n >> 16)) $((n >> 8 & 255)) $((n & 255)); })

%description slurm
With the SPANK plugin, corral keeps a record of each of Slurm's jobs and steps,
and ends the tasks of a step whose slurmstepd dies. The energy plugin gives
corral's joules to sacct. They load only into the version of Slurm that they
were built for, and only once its configuration names them.

%package slurm-commands
Summary:        Slurm's commands, served by corral
Group:          System/Daemons
BuildArch:      noarch
Requires:       corral = %{version}-%{release}
Conflicts:      slurm

%description slurm-commands
With sbatch, srun, squeue and the others, job scripts and workflow tools that
were written for Slurm run on one machine, with no configuration, munge or
database server.

%package -n cockpit-corral
Summary:        Page for corral's jobs in the Cockpit web console
Group:          System/Daemons
BuildArch:      noarch
Requires:       corral = %{version}-%{release}
Requires:       cockpit-bridge >= 264
Suggests:       cockpit-system
Suggests:       cockpit-ws

%description -n cockpit-corral
With this page, users see the machine, the queue, their jobs and past use in a
browser, and submit and control jobs there.

# Most distributions add the debuginfo packages unasked.
%if !0%{?_enable_debug_packages}%{?suse_version}
%global _debuginfo_subpackages 1
%debug_package
%endif

%prep
%setup -q

%build
%set_build_flags
meson setup build --buildtype=plain --wrap-mode=nodownload --auto-features=enabled \
    --prefix=%{_prefix} --libdir=%{_libdir} --libexecdir=%{_libexecdir} \
    -Dtests=%{?with_check:true}%{!?with_check:false}
meson compile -C build %{?_smp_mflags}

%check
meson test -C build --no-rebuild --print-errorlogs

%install
meson install -C build --no-rebuild --destdir %{buildroot}
for name in $(ls %{buildroot}%{_libexecdir}/corral/slurm); do
    ln -sr %{buildroot}%{_libexecdir}/corral/corral-slurm-command %{buildroot}%{_bindir}/$name
    ln -s corral-slurm-commands.1 %{buildroot}%{_mandir}/man1/$name.1
done

%post
if [ -d /run/systemd/system ]; then
    systemd-tmpfiles --create corral.conf
    journalctl --update-catalog
    systemctl daemon-reload
    systemctl reload dbus.service
    # Only the daemon: a restart of corral.slice would end all jobs.
    systemctl try-restart corral-gpus.service corrald.service
fi || :

%preun
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then
    systemctl --quiet disable --now corral-metrics.timer
    %{_libexecdir}/corral/corral-stop-jobs
    systemctl stop corrald.service corral-gpus.service
fi || :

%postun
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
fi || :

%post energyd
if [ -d /run/systemd/system ]; then
    journalctl --update-catalog
    systemctl daemon-reload
    systemctl reload dbus.service
    systemctl try-restart corral-energyd.service
fi || :

%preun energyd
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then
    systemctl --quiet disable --now corral-energyd.service
fi || :

%post slurm
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    systemctl start corral-slurm-agent.path
fi || :

%preun slurm
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then
    systemctl --quiet disable --now corral-slurm-summary.socket
    systemctl stop corral-slurm-agent.path corral-slurm-agent.service
fi || :

%files
%license COPYING
%doc %{_datadir}/doc/corral
%config(noreplace) %{_sysconfdir}/needrestart/conf.d/corral.conf
%config(noreplace) %{_sysconfdir}/pam.d/corral
%{_bindir}/corral
%dir %{_libexecdir}/corral
%{_libexecdir}/corral/corral-bcast
%{_libexecdir}/corral/corral-gpus
%{_libexecdir}/corral/corral-helper
%{_libexecdir}/corral/corral-keeper
%{_libexecdir}/corral/corral-mail
%{_libexecdir}/corral/corral-pmi
%{_libexecdir}/corral/corral-session
%{_libexecdir}/corral/corral-slurm-command
%{_libexecdir}/corral/corral-ssh
%{_libexecdir}/corral/corral-stop-jobs
%{_libexecdir}/corral/corral-sweep
%{_libexecdir}/corral/corral-task
%{_libexecdir}/corral/corral-users
%{_libexecdir}/corral/corrald
%{_libexecdir}/corral/slurm
%{catalogdir}/corral-broadcast.catalog
%{catalogdir}/corral.catalog
%{unitdir}/corral-gpus.service
%{unitdir}/corral-metrics.*
%{unitdir}/corral.slice
%{unitdir}/corrald.service
%{unitdir}/multi-user.target.wants/corrald.service
%{_prefix}/lib/systemd/user/corral*
%{tmpfilesdir}/corral.conf
%{_datadir}/bash-completion/completions/corral
%{_datadir}/corral
%{_datadir}/dbus-1/*/org.corral.Node1.*
%{_datadir}/polkit-1/*/*corral*
%{_datadir}/zsh/site-functions/_corral
%{_mandir}/man1/corral.1*
%{_mandir}/man1/corral-slurm-commands.1*
%{_mandir}/man5/corral.conf.5*
%{_mandir}/man5/corral-record.5*
%{_mandir}/man5/org.corral.Node1.5*
%{_mandir}/man7/corral-broadcast.7*
%{_mandir}/man7/corral-gpus.7*
%{_mandir}/man7/corral-queue.7*
%{_mandir}/man7/corral-tasks.7*
%{_mandir}/man8/corrald.8*

%files energyd
%{_libexecdir}/corral/corral-energyd
%{catalogdir}/corral-energy.catalog
%{unitdir}/corral-energyd.service
%{_datadir}/dbus-1/*/org.corral.Energy1.*
%{_mandir}/man5/org.corral.Energy1.5*
%{_mandir}/man8/corral-energyd.8*

%files slurm
%{_libdir}/corral
%{_libdir}/slurm*/acct_gather_energy_corral.so
%{_libexecdir}/corral/corral-health-check
%{_libexecdir}/corral/corral-slurm-agent
%{_libexecdir}/corral/corral-slurm-query
%{_libexecdir}/corral/corral-slurm-summary
%{unitdir}/corral-slurm-*
%{unitdir}/corrald.service.wants
%{_mandir}/man7/corral-slurm.7*

%files slurm-commands
%{_bindir}/s*
%{_mandir}/man1/s*.1*

%files -n cockpit-corral
%{_datadir}/cockpit/corral

%changelog
