# It uses only rpm's own macros, so that it builds on any distribution.
%global unitdir %{_prefix}/lib/systemd/system
%global catalogdir %{_prefix}/lib/systemd/catalog
%global tmpfilesdir %{_exec_prefix}/lib/tmpfiles.d

Name:           corral
Version:        0.1.0
Release:        1%{?dist}
Summary:        Run and account for compute jobs in systemd units
License:        GPL-3.0-or-later
Group:          System/Daemons
Source0:        corral-%{version}.tar.xz

BuildRequires:  gcc-c++ >= 12
BuildRequires:  meson >= 1.0
BuildRequires:  scdoc
BuildRequires:  /usr/bin/sdbus-c++-xml2cpp
BuildRequires:  pkgconfig(CLI11)
BuildRequires:  pkgconfig(fmt)
BuildRequires:  pkgconfig(hwloc)
BuildRequires:  pkgconfig(inih)
BuildRequires:  pkgconfig(libfreeipmi)
BuildRequires:  pkgconfig(liblz4)
BuildRequires:  pkgconfig(libsystemd) >= 252
BuildRequires:  pkgconfig(libxxhash)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(nlohmann_json)
BuildRequires:  pkgconfig(pmix)
BuildRequires:  pkgconfig(sdbus-c++)
BuildRequires:  pkgconfig(sqlite3)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  slurm-devel

Requires:       dbus
Requires:       polkit
Requires:       systemd >= 252
Recommends:     corral-energyd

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
Summary:        Plugin that has corral watch and account for Slurm's steps
Group:          System/Daemons
Requires:       corral = %{version}-%{release}

%description slurm
With this SPANK plugin, corral keeps a record of each of Slurm's steps, and
ends the tasks of a step whose slurmstepd dies. It loads only into the release
of Slurm that it was built for, and only once plugstack.conf names it.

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
    --prefix=%{_prefix} --libdir=%{_libdir} --libexecdir=%{_libexecdir} -Dtests=false \
    %{?meson_options}
meson compile -C build %{?_smp_mflags}

%install
meson install -C build --no-rebuild --destdir %{buildroot}

%post
if [ -d /run/systemd/system ]; then
    systemd-tmpfiles --create corral.conf
    journalctl --update-catalog
    systemctl daemon-reload
    systemctl reload dbus.service
    # Only the daemon: a restart of corral.slice would end all jobs.
    systemctl try-restart corrald.service
fi || :

%preun
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then
    systemctl --quiet disable --now corral-metrics.timer
    systemctl stop corral.slice
    systemctl stop corrald.service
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

%files
%license COPYING
%doc %{_datadir}/doc/corral
%config(noreplace) %{_sysconfdir}/needrestart/conf.d/corral.conf
%config(noreplace) %{_sysconfdir}/pam.d/corral
%{_bindir}/corral
%dir %{_libexecdir}/corral
%{_libexecdir}/corral/corral-bcast
%{_libexecdir}/corral/corral-helper
%{_libexecdir}/corral/corral-keeper
%{_libexecdir}/corral/corral-mail
%{_libexecdir}/corral/corral-pmi
%{_libexecdir}/corral/corral-session
%{_libexecdir}/corral/corral-sweep
%{_libexecdir}/corral/corrald
%{catalogdir}/corral-broadcast.catalog
%{catalogdir}/corral.catalog
%{unitdir}/corral-metrics.*
%{unitdir}/corral.slice
%{unitdir}/corrald.service
%{unitdir}/multi-user.target.wants/corrald.service
%{_prefix}/lib/systemd/user/corral*
%{tmpfilesdir}/corral.conf
%{_datadir}/bash-completion/completions/corral
%{_datadir}/dbus-1/*/org.corral.Node1.*
%{_datadir}/polkit-1/*/*corral*
%{_datadir}/zsh/site-functions/_corral
%{_mandir}/man1/corral.1*
%{_mandir}/man5/corral.conf.5*
%{_mandir}/man5/org.corral.Node1.5*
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
%{_mandir}/man7/corral-slurm.7*

%changelog
* Fri Dec 25 2026 corral maintainers <corral@example.org> - 0.1.0-1
- First release.
