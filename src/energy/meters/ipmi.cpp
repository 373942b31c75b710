// The meters in the BMC: Lenovo XCC, DCMI and an SDR sensor. The only file that sees freeipmi.
//
// All three share one lane and one descriptor. libipmimonitoring is not used, because it opens the
// BMC anew for each reading.
#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "energy/bmc_replies.h"

#include <freeipmi/freeipmi.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

namespace corral::energy {
namespace {

constexpr const char* device = "/dev/ipmi0";

class Bmc {
public:
    ipmi_ctx_t context() {
        if (!context_)
            open();
        return context_.get();
    }

    std::string ask(const bmc::Request& request) {
        char reply[1024];
        const int size =
            ipmi_cmd_raw(context(), request.lun, request.function, request.bytes.data(),
                         static_cast<unsigned>(request.bytes.size()), reply, sizeof reply);
        if (size < 0)
            fail_and_reopen("cannot ask the BMC");
        return {reply, static_cast<size_t>(size)};
    }

    /// freeipmi does not match replies to requests, so after a timeout a late reply would be taken
    /// for the next one's. Closing the descriptor discards it.
    [[noreturn]] void fail_and_reopen(const char* what) {
        const std::string problem = ipmi_ctx_errormsg(context_.get());
        context_.reset();
        open();
        fail(ErrorKind::Unavailable, "{}: {}", what, problem);
    }

private:
    using Context = std::unique_ptr<ipmi_ctx, void (*)(ipmi_ctx_t)>;

    void open() {
        check(access(device, R_OK | W_OK), "cannot use {}", device);
        // freeipmi gives its descriptor to select() unchecked. Other threads open only a few.
        if (Fd::duplicate(STDERR_FILENO).get() >= FD_SETSIZE / 2)
            fail(ErrorKind::LimitExceeded, "too many descriptors are open to open {} safely",
                 device);
        Context fresh(ipmi_ctx_create(), ipmi_ctx_destroy);
        if (ipmi_ctx_open_inband(fresh.get(), IPMI_DEVICE_OPENIPMI, 0, 0, 0, device, 0, 0) < 0)
            fail(ErrorKind::Unavailable, "cannot open {}: {}", device,
                 ipmi_ctx_errormsg(fresh.get()));
        context_ = std::move(fresh);
    }

    Context context_{nullptr, ipmi_ctx_destroy};
};

using SharedBmc = std::shared_ptr<Bmc>;

/// A meter exists unless the BMC refuses for good. One that fails for now is shown as failing.
std::vector<Meter> unless_refused(Bmc& bmc, Meter meter) {
    bmc.context();
    try {
        meter.read();
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Unsupported)
            throw;
    }
    return {std::move(meter)};
}

std::vector<Meter> find_xcc(const SharedBmc& bmc, const Settings& settings) {
    // The command is Lenovo's own; to another maker's BMC it could mean anything.
    if (std::find(settings.named.begin(), settings.named.end(), "xcc") == settings.named.end()) {
        constexpr uint32_t ibm = 2, lenovo = 19046, ibm_system_x = 20301;
        const uint32_t maker = bmc::decode_manufacturer(bmc->ask(bmc::device_id_request()));
        if (maker != lenovo && maker != ibm && maker != ibm_system_x)
            fail(ErrorKind::Unsupported, "the BMC is not Lenovo's (its maker is number {})", maker);
    }
    constexpr double most_tray_watts = 10'000;
    return unless_refused(*bmc, {{"xcc", Scope::Node, most_tray_watts, 0x1p32},
                                 [bmc] { return bmc::decode_xcc(bmc->ask(bmc::xcc_request())); }});
}

std::vector<Meter> find_dcmi(const SharedBmc& bmc) {
    return unless_refused(*bmc, {{"dcmi", Scope::Node, most_node_watts}, [bmc] {
                                     return bmc::decode_dcmi(bmc->ask(bmc::dcmi_request()));
                                 }});
}

struct PowerSensor {
    std::string name;
    uint8_t lun = 0;
    uint8_t number = 0;
    int8_t r_exponent = 0;
    int8_t b_exponent = 0;
    int16_t m = 0;
    int16_t b = 0;
    uint8_t linearization = 0;
    uint8_t format = 0;

    double watts(uint8_t raw) const {
        double value = 0;
        if (ipmi_sensor_decode_value(r_exponent, b_exponent, m, b, linearization, format, raw,
                                     &value) < 0)
            fail(ErrorKind::Unsupported, "the sensor's record gives no way to scale its reading");
        return value;
    }
};

/// The record at the cursor, if it is a sensor of watts that the BMC itself reads.
std::optional<PowerSensor> power_sensor_at(ipmi_sdr_ctx_t sdr) {
    PowerSensor sensor;
    uint8_t percent = 0, modifier = 0, rate = 0, unit = 0, other_unit = 0;
    uint8_t owner_type = 0, owner = 0, channel = 0;
    char name[IPMI_SDR_MAX_SENSOR_NAME_LENGTH + 1] = {};
    if (ipmi_sdr_parse_sensor_decoding_data(sdr, nullptr, 0, &sensor.r_exponent, &sensor.b_exponent,
                                            &sensor.m, &sensor.b, &sensor.linearization,
                                            &sensor.format) < 0 ||
        ipmi_sdr_parse_sensor_units(sdr, nullptr, 0, &percent, &modifier, &rate, &unit,
                                    &other_unit) < 0 ||
        ipmi_sdr_parse_sensor_owner_id(sdr, nullptr, 0, &owner_type, &owner) < 0 ||
        ipmi_sdr_parse_sensor_owner_lun(sdr, nullptr, 0, &sensor.lun, &channel) < 0 ||
        ipmi_sdr_parse_sensor_number(sdr, nullptr, 0, &sensor.number) < 0 ||
        ipmi_sdr_parse_id_string(sdr, nullptr, 0, name, sizeof name - 1) < 0)
        return std::nullopt;
    if (unit != IPMI_SENSOR_UNIT_WATTS || percent || modifier || owner_type != 0 ||
        owner << 1 != IPMI_SLAVE_ADDRESS_BMC)
        return std::nullopt;
    sensor.name = printable(trim(name));
    return sensor;
}

/// Fetching the records takes several requests for each, so they are kept in a file.
std::vector<PowerSensor> list_power_sensors(Bmc& bmc, const std::string& cache) {
    const std::unique_ptr<ipmi_sdr_ctx, void (*)(ipmi_sdr_ctx_t)> owner(ipmi_sdr_ctx_create(),
                                                                        ipmi_sdr_ctx_destroy);
    ipmi_sdr_ctx_t sdr = owner.get();
    const auto fail_to_list = [&] {
        const int problem = ipmi_ctx_errnum(bmc.context());
        if (ipmi_sdr_ctx_errnum(sdr) != IPMI_SDR_ERR_IPMI_ERROR)
            fail(ErrorKind::Unsupported, "cannot list the BMC's sensors: {}",
                 ipmi_sdr_ctx_errormsg(sdr));
        if (problem == IPMI_ERR_COMMAND_INVALID_OR_UNSUPPORTED)
            fail(ErrorKind::Unsupported, "the BMC keeps no list of sensors");
        bmc.fail_and_reopen("cannot list the BMC's sensors");
    };
    if (ipmi_sdr_cache_open(sdr, bmc.context(), cache.c_str()) < 0) {
        if (ipmi_sdr_ctx_errnum(sdr) == IPMI_SDR_ERR_IPMI_ERROR)
            fail_to_list();
        unlink(cache.c_str());
        if (ipmi_sdr_cache_create(sdr, bmc.context(), cache.c_str(),
                                  IPMI_SDR_CACHE_CREATE_FLAGS_ASSUME_MAX_SDR_RECORD_COUNT, nullptr,
                                  nullptr) < 0 ||
            ipmi_sdr_cache_open(sdr, nullptr, cache.c_str()) < 0)
            fail_to_list();
    }
    std::vector<PowerSensor> sensors;
    for (bool more = true; more; more = ipmi_sdr_cache_next(sdr) > 0)
        if (auto sensor = power_sensor_at(sdr))
            sensors.push_back(std::move(*sensor));
    return sensors;
}

/// Records do not say what a sensor covers, and most cover one supply or one CPU.
bool covers_the_node(std::string name) {
    std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_'; });
    for (const char* usual :
         {"pwrconsumption", "powerconsumption", "pwconsumption", "totalpower", "totalpwr",
          "syspower", "systempower", "systemlevel", "nodepower", "powermeter", "avgpower"})
        if (lowercase(name) == usual)
            return true;
    return false;
}

std::vector<Meter> find_sdr(const SharedBmc& bmc, const Settings& settings,
                            const std::string& cache) {
    std::vector<std::string> names;
    for (const PowerSensor& sensor : list_power_sensors(*bmc, cache)) {
        names.push_back(format("\"{}\"", sensor.name));
        if (settings.sdr_sensor.empty() ? !covers_the_node(sensor.name)
                                        : sensor.name != settings.sdr_sensor)
            continue;
        return {{{"sdr", Scope::Node, most_node_watts}, [bmc, sensor] {
                     const std::string reply =
                         bmc->ask(bmc::sensor_request(sensor.lun, sensor.number));
                     return Reading{.watts = sensor.watts(bmc::decode_sensor(reply))};
                 }}};
    }
    if (names.empty())
        fail(ErrorKind::Unsupported, "the BMC has no sensor of watts");
    fail(ErrorKind::Unsupported,
         "set SDRSensor= to the sensor of the whole node, if it is among {}", join(names, ", "));
}

} // namespace

std::vector<MeterKind> ipmi_kinds(const std::string& scratch_directory) {
    const auto bmc = std::make_shared<Bmc>();
    const std::string cache = scratch_directory + "/sdr-cache";
    return {
        {"xcc", 20, "bmc", [bmc](const Settings& given) { return find_xcc(bmc, given); }, false},
        {"dcmi", 40, "bmc", [bmc](const Settings&) { return find_dcmi(bmc); }, false},
        {"sdr", 60, "bmc", [=](const Settings& given) { return find_sdr(bmc, given, cache); },
         false},
    };
}

} // namespace corral::energy
