#pragma once

#include <string>
#include <system_error>
#include <utility>

#include <unistd.h>

namespace peakproof {

/// Passes a system call's result through, or throws with errno and what was being done.
template <class Result>
Result checked(Result result, const std::string& action) {
    if (result < 0) throw std::system_error(errno, std::generic_category(), action);
    return result;
}

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0) ::close(number_);
    }

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

    void write_all(std::string_view bytes, const std::string& action) const {
        while (!bytes.empty()) {
            bytes.remove_prefix(
                static_cast<std::size_t>(checked(::write(number_, bytes.data(), bytes.size()), action)));
        }
    }

private:
    int number_ = -1;
};

}  // namespace peakproof
