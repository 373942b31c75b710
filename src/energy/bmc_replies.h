// Decodes a BMC's replies. Each begins with the command and the completion code.
//
// All throw Error: of the kind Unsupported if the BMC will never do what was asked.
#pragma once

#include "energy/meter.h"

namespace corral::energy::bmc {

struct Request {
    uint8_t function;           ///< IPMI's netfn.
    std::vector<uint8_t> bytes; ///< The command, then its data.
    uint8_t lun = 0;
};

Request device_id_request();
/// The IANA enterprise number.
uint32_t decode_manufacturer(std::string_view reply);

Request xcc_request();
/// Joules from the 16-byte reply, watts from the 40-byte one. Both also have the time on the BMC's
/// clock, which can step and is left unread.
Reading decode_xcc(std::string_view reply);

Request dcmi_request();
Reading decode_dcmi(std::string_view reply);

Request sensor_request(uint8_t lun, uint8_t sensor);
/// Still to be scaled by the sensor's record.
uint8_t decode_sensor(std::string_view reply);

} // namespace corral::energy::bmc
