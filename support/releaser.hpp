#pragma once

#include <memory>

namespace peakproof {

template <auto Release>
struct Releaser {
    void operator()(auto* resource) const { Release(resource); }
};

/// A C library's object, with the function that frees it.
template <class T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

}  // namespace peakproof
