// Finding and reading meters, and the settings that choose them.
#include "base/enum_names.h"
#include "base/text.h"
#include "energy/bmc_replies.h"
#include "energy/sampler.h"
#include "fixtures.h"

#include <atomic>
#include <future>

namespace corral::energy {
namespace {

std::string bytes(std::string_view hex) {
    std::string result;
    for (const std::string& word : words(hex))
        result += static_cast<char>(to_integer<uint8_t>(word, 16).value());
    return result;
}

TEST(BmcReplies, DecodesRealXccReplies) {
    EXPECT_THAT(bmc::xcc_request().bytes, ElementsAre(0x32, 4, 2, 0, 0, 0));
    const auto first = bmc::decode_xcc(bytes("32 00 00 00 CC 9C 41 18 32 00 35 46 BC 61 DC 00"));
    EXPECT_DOUBLE_EQ(*first.joules, 406'953'164.050);
    const auto second = bmc::decode_xcc(bytes("32 00 F4 00 CE 9F 69 05 36 01 E4 BF C1 61 BF 01"));
    EXPECT_DOUBLE_EQ(*second.joules, 90'808'270.310);
}

TEST(BmcReplies, TakesTheLongXccReplyAsPower) {
    const std::string rest(32, '\0');
    EXPECT_EQ(bmc::decode_xcc(bytes("32 00 04 00 D2 04 00 00") + rest).watts, 308.5);
    EXPECT_THAT(error_of([&] { bmc::decode_xcc(bytes("32 00 00 00 00 00 00 00") + rest); }),
                HasSubstr("no sample"));
    EXPECT_THAT(error_of([&] { bmc::decode_xcc(bytes("32 00") + rest); }), HasSubstr("neither"));
}

TEST(BmcReplies, NamesARefusalInsteadOfItsLength) {
    EXPECT_EQ(error_of([] { bmc::decode_xcc(bytes("32 D5")); }),
              "the BMC answered 32 D5: not supported in the present state");
    EXPECT_THAT(error_of([] { bmc::decode_dcmi(bytes("32 00")); }),
                HasSubstr("not to the command"));
}

TEST(BmcReplies, GivesNoPowerIfMeasurementIsOff) {
    const std::string rest(14, '\0');
    EXPECT_EQ(bmc::decode_dcmi(bytes("02 00 DC 2C 01") + rest + bytes("40")).watts, 300);
    EXPECT_EQ(bmc::decode_dcmi(bytes("02 00 DC 2C 01") + rest + bytes("00")).watts, 300);
    EXPECT_THAT(error_of([&] { bmc::decode_dcmi(bytes("02 00 DC 00 00") + rest + bytes("00")); }),
                HasSubstr("switched off"));
    EXPECT_EQ(bmc::decode_sensor(bytes("2D 00 96 C0")), 150);
    EXPECT_THAT(error_of([] { bmc::decode_sensor(bytes("2D 00 00 E0")); }),
                HasSubstr("no reading"));
}

class SysfsMeters : public testing::Test {
protected:
    /// Each meter of the kind, as "name scope reading".
    std::vector<std::string> found(const std::string& name) const {
        Settings settings;
        settings.sysfs = tree.path();
        std::vector<std::string> lines;
        for (const MeterKind& kind : all_meter_kinds(tree.path())) {
            for (const Meter& meter :
                 kind.name == name ? kind.find(settings) : std::vector<Meter>()) {
                const Reading reading = meter.read();
                lines.push_back(format("{} {} {}{}", meter.info.name, name_of(meter.info.scope),
                                       reading.joules ? *reading.joules : *reading.watts,
                                       reading.joules ? "J" : "W"));
            }
        }
        return lines;
    }

    void zone(const std::string& entry, const std::string& name, int joules) const {
        tree.write("class/powercap/" + entry + "/name", name + "\n");
        tree.write("class/powercap/" + entry + "/energy_uj", format("{}000000\n", joules));
    }

    void acpi(int number, const std::string& oem_info, int watts) const {
        const std::string device = format("class/hwmon/hwmon{}/device/", number);
        tree.write(device + "name", "power_meter\n");
        tree.write(device + "power1_oem_info", oem_info + "\n");
        tree.write(device + "power1_average", format("{}000000\n", watts));
    }

    TemporaryTree tree;
};

TEST_F(SysfsMeters, AddsOnlyRaplPackagesAndDram) {
    zone("intel-rapl:0", "package-0", 60);
    zone("intel-rapl:0:0", "core", 40);
    zone("intel-rapl:0:1", "dram", 10);
    zone("intel-rapl:1", "psys", 100);
    zone("intel-rapl-mmio:0", "package-0", 60);
    EXPECT_THAT(found("rapl"),
                ElementsAre("rapl_package-0 processors 60J", "rapl_package-0_core detail 40J",
                            "rapl_package-0_dram processors 10J", "rapl_psys detail 100J"));
}

TEST_F(SysfsMeters, KeepsTheLevelsOfGraceApart) {
    acpi(0, "Module Power Socket 0", 600);
    acpi(1, "Grace Power Socket 0", 200);
    acpi(2, "CPU Power Socket 0", 150);
    acpi(3, "Some Vendor", 900);
    EXPECT_THAT(found("grace-module"), ElementsAre("grace_module0 node 600W"));
    EXPECT_THAT(found("grace"),
                ElementsAre("grace_socket0 processors 200W", "grace_cpu0 detail 150W"));
    EXPECT_THAT(found("acpi"), ElementsAre("acpi0 detail 900W"));
}

TEST_F(SysfsMeters, AddsUpSocketsWhoseMetersHaveTheLongerNames) {
    acpi(0, "Total Power in uW socket 0", 150);
    acpi(1, "Total Power in uW socket 1", 160);
    acpi(2, "CPU Rail Power in uW socket 0", 90);
    EXPECT_THAT(found("grace"),
                ElementsAre("grace_socket0 processors 150W", "grace_socket1 processors 160W"));
    EXPECT_THAT(found("acpi"), ElementsAre("acpi0 detail 90W"));
}

TEST_F(SysfsMeters, TakesOnlyALoneAcpiMeterForTheNodesAndRanksASlowOneLast) {
    acpi(0, "Some Vendor", 900);
    EXPECT_THAT(found("acpi"), ElementsAre("acpi0 node 900W"));
    tree.write("class/hwmon/hwmon0/device/power1_average_interval", "300000\n");
    EXPECT_THROW(found("acpi"), Error);
    EXPECT_THAT(found("acpi-slow"), ElementsAre("acpi_slow0 node 900W"));
    acpi(1, "Some Vendor", 100);
    EXPECT_THAT(found("acpi"), ElementsAre("acpi0 detail 100W"));
    EXPECT_THAT(found("acpi-slow"), ElementsAre("acpi_slow0 detail 900W"));
}

TEST_F(SysfsMeters, ReadsBothFormsOfCrayCounter) {
    tree.write("cray/pm_counters/energy", "5000 J 1700000000000000 us\n");
    tree.write("cray/pm_counters/accel0_energy", "3000 J\n");
    tree.write("cray/pm_counters/power", "400 W\n");
    EXPECT_THAT(found("cray"), ElementsAre("cray_accel0 detail 3000J", "cray node 5000J"));
}

TEST_F(SysfsMeters, ReadsIbmAemAndAmdSockets) {
    tree.write("devices/platform/aem.0/energy1_input", "7000000\n");
    tree.write("devices/platform/aem.0/energy2_input", "6000000\n");
    EXPECT_THAT(found("ibmaem"),
                ElementsAre("ibmaem.0_energy1 node 7J", "ibmaem.0_energy2 detail 6J"));
    tree.write("class/hwmon/hwmon0/name", "amd_energy\n");
    tree.write("class/hwmon/hwmon0/energy1_label", "Ecore000\n");
    tree.write("class/hwmon/hwmon0/energy1_input", "1000000\n");
    tree.write("class/hwmon/hwmon0/energy2_label", "Esocket0\n");
    tree.write("class/hwmon/hwmon0/energy2_input", "9000000\n");
    EXPECT_THAT(found("amd"), ElementsAre("amd_socket0 processors 9J"));
}

TEST_F(SysfsMeters, DoesNotCountAnApuAsAGpu) {
    const auto gpu = [&](int number, const std::string& address, const std::string& file) {
        const std::string hwmon = format("class/hwmon/hwmon{}/", number);
        tree.write("devices/" + address + "/gpu_busy_percent", "50\n");
        tree.write(hwmon + "name", "amdgpu\n");
        tree.write(hwmon + file, "250000000\n");
        std::filesystem::create_symlink(tree.path() + "/devices/" + address,
                                        tree.path() + "/" + hwmon + "device");
    };
    gpu(0, "0000:03:00.0", "power1_average");
    gpu(1, "0000:04:00.0", "power1_input");
    tree.write("class/hwmon/hwmon1/in1_input", "900\n");
    EXPECT_THAT(found("amdgpu"),
                ElementsAre("amdgpu_0000:03:00.0 gpu 250W", "amdgpu_0000:04:00.0 detail 250W"));
}

TEST_F(SysfsMeters, SharesAnMi250sPowerBetweenItsDies) {
    int number = 0;
    // An older driver gives the second die 0, and a newer one an error.
    for (const auto& [bus, power] :
         {std::pair{"c1", "400000000"}, {"c6", "0"}, {"c9", "90000000"}, {"ce", ""}}) {
        const std::string hwmon = format("class/hwmon/hwmon{}/", number++);
        const std::string device = format("devices/0000:{}:00.0", bus);
        tree.write(device + "/device", "0x740c\n");
        tree.write(hwmon + "name", "amdgpu\n");
        tree.write(hwmon + "power1_average", power);
        std::filesystem::create_symlink(tree.path() + "/" + device,
                                        tree.path() + "/" + hwmon + "device");
    }
    EXPECT_THAT(found("amdgpu"),
                ElementsAre("amdgpu_0000:c1:00.0 gpu 200W", "amdgpu_0000:c6:00.0 gpu 200W",
                            "amdgpu_0000:c9:00.0 gpu 45W", "amdgpu_0000:ce:00.0 gpu 45W"));
}

TEST_F(SysfsMeters, SaysWhatIsMissingOrOdd) {
    EXPECT_THAT(error_of([&] { found("rapl"); }), HasSubstr("no zone in"));
    tree.write("cray/pm_counters/energy", "-5 J\n");
    EXPECT_THAT(error_of([&] { found("cray"); }), HasSubstr("holds no number"));
}

Settings settings_from(const std::string& lines) {
    const TemporaryTree tree;
    tree.write("corral.conf", "[Energy]\n" + lines);
    return Settings::load(tree.path(), {"xcc", "dcmi", "sdr", "rapl"});
}

TEST(EnergySettings, OrdersAndLeavesOutSources) {
    EXPECT_THAT(settings_from("").sources, ElementsAre("xcc", "dcmi", "sdr", "rapl"));
    EXPECT_THAT(settings_from("Sources=rapl, auto -sdr xcc").sources,
                ElementsAre("rapl", "dcmi", "xcc"));
    EXPECT_THAT(settings_from("Sources=none").sources, ElementsAre());
    EXPECT_EQ(settings_from("Sources=none\nSources=").sources.size(), 4);
}

TEST(EnergySettings, RefusesMistakes) {
    const auto refusal = [](const char* line) { return error_of([&] { settings_from(line); }); };
    EXPECT_THAT(refusal("Sources=ipmi"),
                HasSubstr(":2: Sources=: \"ipmi\" is not one of auto, xcc"));
    EXPECT_THAT(refusal("Sources=-sdr"), HasSubstr("leaves no meter"));
    EXPECT_THAT(refusal("IntervalSec=999ms"), HasSubstr("not between 1s and 30s"));
    EXPECT_THAT(refusal("IntervalSec=31"), HasSubstr("not between 1s and 30s"));
    EXPECT_THAT(refusal("SysfsRoot=sys"), HasSubstr("not an absolute path"));
}

MeterKind kind_reading(const char* name, std::function<Reading()> read) {
    const Meter meter{{name, Scope::Node, 1000}, std::move(read)};
    return {name, 0, name, [meter](const Settings&) { return std::vector{meter}; }};
}

TEST(EnergySampler, AStuckMeterHoldsUpNoOtherAndIsNotAskedAgain) {
    std::promise<void> release;
    std::atomic<int> stuck_reads = 0;
    const auto stuck = kind_reading("stuck", [&, released = release.get_future().share()] {
        if (++stuck_reads == 2)
            released.wait();
        return Reading{.watts = 500};
    });
    const auto sound = kind_reading("sound", [] { return Reading{.watts = 100}; });
    Settings settings;
    settings.sources = {"stuck", "sound"};
    settings.interval = 20ms;

    EventLoop loop;
    FaultLog faults({"00000000000000000000000000000000", Priority::Info});
    Sampler sampler(loop, faults, {stuck, sound}, settings, {}, [&] { loop.stop(); });
    while (sampler.gauges().size() < 2 || stuck_reads < 2 || sampler.gauges()[0]->errors < 2 ||
           sampler.gauges()[1]->read_at < sampler.gauges()[0]->read_at + settings.patience())
        loop.run();
    EXPECT_EQ(sampler.gauges()[0]->last_error, "it does not answer");
    EXPECT_EQ(stuck_reads, 2);

    release.set_value();
    while (sampler.gauges()[0]->health != Health::Ok)
        loop.run();
}

TEST(EnergySampler, AfterARestartWaitsForAMeterThatIsSlowToBeFound) {
    std::promise<void> release;
    const auto slow = kind_reading("slow", [released = release.get_future().share()] {
        released.wait();
        return Reading{.watts = 500};
    });
    const auto quick = kind_reading("quick", [&, reads = std::make_shared<int>()] {
        if (++*reads == 3)
            release.set_value();
        return Reading{.watts = 100};
    });
    Settings settings;
    settings.sources = {"slow", "quick"};
    settings.interval = 20ms;

    EventLoop loop;
    FaultLog faults({"00000000000000000000000000000000", Priority::Info});
    Sampler sampler(loop, faults, {slow, quick}, settings, {{"slow", {}}}, [&] { loop.stop(); });
    loop.run();
    EXPECT_EQ(sampler.gauges().size(), 2);
    while (sampler.gauges().size() < 2)
        loop.run();
}

} // namespace
} // namespace corral::energy
