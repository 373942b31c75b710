// Whatever a BMC or a driver sends, in whatever order, the count stays finite and never falls.
// The input is a series of replies, each after a byte that gives its length.
#include "energy/bmc_replies.h"
#include "base/error.h"
#include "energy/counter.h"
#include "energy/sysfs.h"
#include "target.h"

#include <cmath>

namespace corral::fuzz {

using namespace energy;
using namespace std::string_literals;

namespace {

std::string series(const std::vector<std::string>& replies) {
    std::string input;
    for (const std::string& reply : replies)
        input += static_cast<char>(reply.size()) + reply;
    return input;
}

Reading decode(int decoder, std::string_view reply) {
    switch (decoder) {
    case 0:
        return bmc::decode_xcc(reply);
    case 1:
        return bmc::decode_dcmi(reply);
    case 2:
        return {.watts = bmc::decode_sensor(reply)};
    case 3:
        return {.watts = bmc::decode_manufacturer(reply)};
    default:
        return {.joules = sysfs::parse_number(reply)};
    }
}

} // namespace

std::vector<std::string> seeds() {
    const std::string counted = "\x32\0\0\0\xCC\x9C\x41\x18\x32\0\x35\x46\xBC\x61\xDC\0"s;
    const std::string later = "\x32\0\0\0\xCC\x9E\x41\x18\x32\0\x36\x46\xBC\x61\xDC\0"s;
    const std::string summed = "\x32\0\x04\0\xD2\x04\0\0"s + std::string(32, '\0');
    const std::string dcmi = "\x02\0\xDC\x2C\x01"s + std::string(14, '\0') + "@";
    return {series({counted, "\x32\xD5", later, summed, summed, counted, later}),
            series({dcmi, dcmi, "\x2D\0\x96\xC0"s, "\x2D\0\x97\xC0"s}),
            series({"\x01\0\x20\x01\x01\0\x02\xBF\x66\x4A\0\0\0"s, "5000 J 17 us\n", "5100\n"})};
}

void run(std::string_view input) {
    const MeterInfo meter{"fuzz", Scope::Node, 10'000, 0x1p32};
    for (int decoder = 0; decoder < 5; ++decoder) {
        Counter counter;
        Usec now{};
        for (std::string_view rest = input; !rest.empty();) {
            const std::string_view piece = rest.substr(1, static_cast<uint8_t>(rest[0]));
            const std::vector<char> reply(piece.begin(), piece.end());
            rest.remove_prefix(1 + piece.size());
            now += 1s;
            const double before = counter.joules().value_or(0);
            try {
                counter.add(meter, decode(decoder, {reply.data(), reply.size()}), now, 3s);
            } catch (const Error&) {
                require(counter.joules().value_or(0) == before, "a refused reading counts nothing");
            }
            const double joules = counter.joules().value_or(0);
            require(joules >= before, "the count never falls");
            require(joules <= 2 * meter.most_watts * to_seconds(now), "the count stays possible");
            require(counter.covered() + counter.gap() <= now, "no time is counted twice");
        }
    }
}

} // namespace corral::fuzz
