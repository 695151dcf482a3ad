#include "kind-cluster/images/digest.hpp"

#include <array>

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "support/descriptor.hpp"

namespace peakproof::lab {
namespace {

class Sha256 {
public:
    Sha256() { EVP_DigestInit(context_.get(), EVP_sha256()); }

    void add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

    std::string finish() {
        std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
        EVP_DigestFinal(context_.get(), digest.data(), nullptr);
        return fmt::format("{:02x}", fmt::join(digest, ""));
    }

private:
    std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::string sha256(std::string_view bytes) {
    Sha256 hash;
    hash.add(bytes);
    return hash.finish();
}

std::string sha256_of_file(const fs::path& file) {
    Sha256 hash;
    read_blocks(file, [&](std::string_view block) { hash.add(block); });
    return hash.finish();
}

void read_blocks(const fs::path& file, const std::function<void(std::string_view)>& take) {
    const auto action = "cannot read " + file.string();
    const Descriptor input(checked(::open(file.c_str(), O_RDONLY | O_CLOEXEC), action));
    std::array<char, std::size_t{128} << 10> block;
    while (const auto size = checked(::read(input.get(), block.data(), block.size()), action)) {
        take({block.data(), static_cast<std::size_t>(size)});
    }
}

}  // namespace peakproof::lab
