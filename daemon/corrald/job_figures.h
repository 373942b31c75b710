// What the typed properties of a job or step say, read when they are asked for.
#pragma once

#include "corrald/node.h"

namespace corral {

class JobFigures {
public:
    JobFigures(Node& node, Mode mode) : node_(node), paths_(mode) {}

    /// As GetStatus has it. Null if it has ended. It lasts until the next call.
    const Value& view(const Id& id);
    std::optional<double> joules(const Id& id);

private:
    Node& node_;
    Paths paths_;
    /// GetAll asks for each property in turn, and GetManagedObjects for each job.
    Id viewed_;
    Usec view_time_{};
    Value view_;
    Usec energy_time_{};
    std::map<std::string, std::optional<double>> joules_;
};

} // namespace corral
