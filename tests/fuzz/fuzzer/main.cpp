// peakproof-fuzz                               lists the targets
// peakproof-fuzz TARGET CORPUS [FLAG...]       adds the seeds to a folder, and fuzzes with libFuzzer's flags
// peakproof-fuzz TARGET FILE                   runs one input

#include <algorithm>
#include <cstdint>
#include <optional>

#include <fmt/format.h>

#include "tests/fuzz/fuzzer/mutation.hpp"

using namespace peakproof;

namespace {

const fuzz::Target* chosen = nullptr;
std::optional<fuzz::Mutation> mutation;

// An exception must end the process here, where libFuzzer saves the input.
int run_input(const char* bytes, std::size_t size) noexcept {
    chosen->accepts({bytes, size});
    return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.
extern "C" {
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const char*, std::size_t));
std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t room);

std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t room, unsigned seed) {
    Random random(seed, "");
    if (random.below(3) == 0) return LLVMFuzzerMutate(bytes, size, room);
    std::string text(bytes, size);
    mutation->change(text, random);
    return text.copy(bytes, room);
}
}
// NOLINTEND(readability-identifier-naming)

int main(int argc, char** argv) {
    const auto targets = fuzz::targets();
    const auto named = std::ranges::find(targets, std::string_view(argc > 2 ? argv[1] : ""), &fuzz::Target::name);
    if (named == targets.end()) {
        if (argc > 1) fmt::println("Give a corpus or a file, after one of these targets:");
        for (const auto& target : targets) fmt::println("{}", target.name);
        return argc > 1 ? 1 : 0;
    }
    chosen = &*named;
    if (const fs::path corpus = argv[2]; fs::is_directory(corpus)) {
        const auto seeds = chosen->seeds();
        mutation.emplace(seeds);
        for (std::size_t index = 0; index < seeds.size(); ++index)
            write_file(corpus / fmt::format("seed-{}", index), seeds[index].bytes);
    }
    argv[1] = argv[0];
    --argc;
    ++argv;
    return LLVMFuzzerRunDriver(&argc, &argv, run_input);
}
