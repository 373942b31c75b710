// Makes one visitor for std::visit out of a lambda for each alternative.
#pragma once

namespace corral {

template <class... Lambdas>
struct Overloaded : Lambdas... {
    using Lambdas::operator()...;
};

template <class... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

} // namespace corral
