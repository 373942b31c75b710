// Takes the place of pmix_host.cpp in a build without libpmix.
#include "base/error.h"
#include "helper/mpi/pmix_host.h"

namespace corral::pmi {

uint16_t start_pmix(const Plan&, Tell&) {
    fail(ErrorKind::Unsupported, "the program needs PMIx, but this corral was built without it "
                                 "(use its mpirun inside \"corral alloc\")");
}

} // namespace corral::pmi
