#include "energy/bmc_replies.h"

#include "base/error.h"

namespace corral::energy::bmc {
namespace {

constexpr uint8_t get_device_id = 0x01;
constexpr uint8_t get_power_reading = 0x02;
constexpr uint8_t get_sensor_reading = 0x2D;
constexpr uint8_t get_xcc_energy = 0x32;
constexpr uint8_t dcmi_group = 0xDC;

struct CompletionCode {
    uint8_t code;
    bool permanent;
    const char* meaning;
};

constexpr CompletionCode completion_codes[] = {
    {0xC0, false, "busy"},
    {0xC1, true, "unknown command"},
    {0xC2, true, "no such command for this LUN"},
    {0xC3, false, "timed out"},
    {0xC4, false, "out of space"},
    {0xC5, false, "reservation cancelled"},
    {0xC6, false, "request cut short"},
    {0xC7, true, "wrong request length"},
    {0xC8, true, "request too long"},
    {0xC9, true, "parameter out of range"},
    {0xCA, false, "cannot return so many bytes"},
    {0xCB, true, "no such sensor or record"},
    {0xCC, true, "invalid field in the request"},
    {0xCD, true, "wrong command for this sensor"},
    {0xCE, false, "cannot give a response"},
    {0xCF, false, "duplicate request"},
    {0xD0, false, "sensor records are being updated"},
    {0xD1, false, "firmware is being updated"},
    {0xD2, false, "still initialising"},
    {0xD3, false, "destination unavailable"},
    {0xD4, true, "not enough privilege"},
    {0xD5, false, "not supported in the present state"},
    {0xD6, true, "disabled"},
};

/// A little-endian field.
uint32_t field(std::string_view reply, size_t offset, size_t size) {
    uint32_t value = 0;
    for (size_t i = size; i-- > 0;)
        value = value << 8 | static_cast<uint8_t>(reply.at(offset + i));
    return value;
}

[[noreturn]] void fail_malformed(const char* problem) {
    fail(ErrorKind::Failed, "the BMC's reply {}", problem);
}

/// The code comes before the length: a refusal is short, and is not malformed for that.
void check_reply(std::string_view reply, uint8_t command, size_t least_size) {
    if (reply.size() < 2 || field(reply, 0, 1) != command)
        fail_malformed("is not to the command that was sent");
    const uint32_t code = field(reply, 1, 1);
    for (const CompletionCode& known : completion_codes)
        if (known.code == code)
            fail(known.permanent ? ErrorKind::Unsupported : ErrorKind::Unavailable,
                 "the BMC answered {:02X} {:02X}: {}", command, code, known.meaning);
    if (code != 0)
        fail(ErrorKind::Unavailable, "the BMC answered {:02X} {:02X}: unspecified error", command,
             code);
    if (reply.size() < least_size)
        fail_malformed("is too short");
}

} // namespace

Request device_id_request() {
    return {0x06, {get_device_id}};
}

uint32_t decode_manufacturer(std::string_view reply) {
    check_reply(reply, get_device_id, 11);
    return field(reply, 8, 3) & 0xFFFFF;
}

Request xcc_request() {
    return {0x3A, {get_xcc_energy, 0x04, 0x02, 0x00, 0x00, 0x00}};
}

Reading decode_xcc(std::string_view reply) {
    check_reply(reply, get_xcc_energy, 16);
    if (reply.size() == 16) {
        const uint32_t millijoules = field(reply, 8, 2);
        return {.joules = field(reply, 4, 4) + millijoules / 1e3};
    }
    if (reply.size() != 40)
        fail_malformed("has neither 16 nor 40 bytes");
    const uint32_t samples = field(reply, 2, 2);
    if (samples == 0)
        fail(ErrorKind::Unavailable, "the BMC has taken no sample");
    return {.watts = static_cast<double>(field(reply, 4, 4)) / samples};
}

Request dcmi_request() {
    return {0x2C, {get_power_reading, dcmi_group, 0x01, 0x00, 0x00}};
}

Reading decode_dcmi(std::string_view reply) {
    constexpr uint32_t measuring = 0x40;
    check_reply(reply, get_power_reading, 20);
    if (field(reply, 2, 1) != dcmi_group)
        fail_malformed("is not DCMI's");
    // Some BMCs call their measurement inactive, and yet give true watts.
    if ((field(reply, 19, 1) & measuring) == 0 && field(reply, 3, 2) == 0)
        fail(ErrorKind::Unavailable, "the BMC's power measurement is switched off");
    return {.watts = field(reply, 3, 2)};
}

Request sensor_request(uint8_t lun, uint8_t sensor) {
    return {0x04, {get_sensor_reading, sensor}, lun};
}

uint8_t decode_sensor(std::string_view reply) {
    constexpr uint32_t scanning = 0x40;
    constexpr uint32_t unavailable = 0x20;
    check_reply(reply, get_sensor_reading, 4);
    if ((field(reply, 3, 1) & (scanning | unavailable)) != scanning)
        fail(ErrorKind::Unavailable, "the BMC's sensor has no reading");
    return static_cast<uint8_t>(field(reply, 2, 1));
}

} // namespace corral::energy::bmc
