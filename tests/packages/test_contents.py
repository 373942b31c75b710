"""What the packages hold, and what the distributions' own checkers say of them."""

import re
import subprocess

import pytest

from testbed import rootfs
from testbed.workstation import CLONE

PACKAGES = ["corral", "corral-energyd", "corral-slurm"]


def output(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def files_of_deb(built, name, kinds="-l"):
    (deb,) = built.glob(f"{name}_*.deb")
    return {line.split()[5][1:] for line in output("dpkg-deb", "--contents", deb).splitlines()
            if line[0] in kinds}


def files_of_rpm(built, name, kinds="-l"):
    (rpm,) = (path for path in built.glob(f"{name}-[0-9]*.rpm") if ".src." not in path.name)
    return {line.split()[8] for line in output("rpm", "-qlvp", rpm).splitlines()
            if line[0] in kinds}


def comparable(paths):
    """Without what each distribution adds, or puts in a place of its own."""
    own = r"/usr/lib/\.build-id/|/usr/share/(licenses|lintian)/|.*/(changelog\.gz|copyright)$"
    places = [(r"^/lib/", "/usr/lib/"), (r"^/usr/(lib64|lib/\w+-linux-gnu\w*)/", "/usr/lib/"),
              ("zsh/vendor-completions", "zsh/site-functions"), (r"\.gz$", "")]
    paths = {path for path in paths if not re.match(own, path)}
    for theirs, ours in places:
        paths = {re.sub(theirs, ours, path) for path in paths}
    return paths


def test_the_debs_hold_all_that_meson_installs(built, from_source):
    installed = from_source.sh("find /srv/installed ! -type d -printf '/%P\\n'").splitlines()
    names = [*PACKAGES, "cockpit-corral"]
    assert comparable(set().union(*(files_of_deb(built, name) for name in names))) == \
        comparable(installed)


@pytest.mark.parametrize("name", [*PACKAGES, "corral-slurm-commands", "cockpit-corral"])
def test_the_rpm_holds_the_same_files_as_the_deb(built, name):
    assert comparable(files_of_rpm(built, name)) == comparable(files_of_deb(built, name))


def test_the_web_page_is_whole_and_only_its_own_package_needs_cockpit(built):
    source = rootfs.CHECKOUT / "cockpit"
    assert comparable(files_of_deb(built, "cockpit-corral")) == {
        f"/usr/share/cockpit/{path.relative_to(source)}"
        for path in source.glob("corral/**/*") if path.is_file()}
    assert [deb.name.partition("_")[0] for deb in built.glob("*.deb")
            if "cockpit-bridge" in output("dpkg-deb", "--field", deb, "Depends", "Recommends")] \
        == ["cockpit-corral"]


@pytest.mark.parametrize("name", PACKAGES)
@pytest.mark.parametrize("files_of, suffix",
                         [(files_of_deb, "dbgsym"), (files_of_rpm, "debuginfo")])
def test_each_program_has_its_debug_symbols(built, name, files_of, suffix):
    scripts = ("/corral-health-check", "/corral-stop-jobs")
    programs = [path for path in files_of(built, name, kinds="-")
                if re.search(r"/bin/|/libexec/|\.so$", path) and not path.endswith(scripts)]
    symbols = [path for path in files_of(built, f"{name}-{suffix}") if path.endswith(".debug")
               and ".dwz" not in path and (suffix == "dbgsym" or ".build-id" not in path)]
    assert len(symbols) == len(programs) > 0


def test_the_plugins_need_the_very_slurm_that_they_were_built_for(built, from_debs):
    (deb,) = built.glob("corral-slurm_*.deb")
    version = from_debs.sh("dpkg-query -W -f '${Version}' libslurm-dev")
    assert f"slurm-wlm-basic-plugins (= {version})" in output("dpkg-deb", "--field", deb, "Depends")
    for rpm in built.glob("corral-slurm-[0-9]*.rpm"):
        assert f"slurm = {version.partition('-')[0]}\n" in output("rpm", "-qp", "--requires", rpm)


@pytest.mark.parametrize("plugin", ["spank-corral.so", "acct_gather_energy_corral.so"])
def test_a_hardened_plugin_loads_without_slurm_as_the_doctor_loads_it(from_debs, plugin):
    bound = from_debs.sh(f"""dpkg-deb --extract {CLONE}/build-packages/corral-slurm_*.deb /tmp/slurm
        ldd --function-relocs "$(find /tmp/slurm -name {plugin})" 2>&1""")
    assert "libc.so" in bound and "undefined symbol" not in bound


def test_the_packages_and_the_command_have_the_sources_version(built, from_debs):
    source = (rootfs.CHECKOUT / "meson.build").read_text()
    version = re.search(r"^  version: '(.*)',$", source, re.M)[1]
    (deb,) = built.glob("corral_*.deb")
    assert output("dpkg-deb", "--field", deb, "Version") == f"{version}\n"
    assert from_debs.sh("corral --version") == f"corral {version}\n"
    for rpm in built.glob("*.rpm"):
        assert output("rpm", "-qp", "--queryformat", "%{VERSION}", rpm) == version


def test_lintian_finds_no_error(built):
    print(output("lintian", "--allow-root", "--fail-on=error", *built.glob("*.changes")))


def test_rpmlint_finds_no_error(built):
    report = output("rpmlint", "--rpmlintrc", rootfs.CHECKOUT / "rpm/corral.rpmlintrc",
                    *built.glob("*.rpm"))
    print(report)
    assert "; 0 errors, " in report
