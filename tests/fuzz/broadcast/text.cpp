// The text that a broadcast reads: host files, and the reports of other nodes.
#include "helper/broadcast/message.h"
#include "target.h"

#include <algorithm>

namespace corral::fuzz {

using namespace broadcast;

std::vector<std::string> seeds() {
    return {"n[01-04,7],login\nr[1-2]b[9-10] slots=4 # rack\r\nx:2\n",
            Report{ReportType::Failed, "n1", "disk full"}.line(),
            Report{ReportType::Needs, "", "", {0, 3, 100, 1}}.line()};
}

void run(std::string_view input) {
    if (const auto report = Report::from_line(input))
        return Needs().add(*report);
    Hosts hosts = parse_host_file(input);
    Hosts again = expand_hostlist(compress_hostlist(hosts));
    std::sort(hosts.begin(), hosts.end());
    std::sort(again.begin(), again.end());
    require(hosts == again, "a printed hostlist names the same hosts");
}

} // namespace corral::fuzz
