// What the sanitizers' runtimes ask of a program. It is compiled in so that it holds inside pods too.
#include <array>
#include <cstdint>

namespace {

// libFuzzer finds this section, and keeps each input that changes it in a new way.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] alignas(64) std::array<std::uint8_t, 1 << 18> block_counts;

}  // namespace

extern "C" {

// GCC calls this in each basic block. The offset from our own data is the same wherever the program is loaded.
void __wrap___sanitizer_cov_trace_pc() {
    const auto block = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) -
                       reinterpret_cast<std::uintptr_t>(block_counts.data());
    ++block_counts[(block * 0x9e3779b97f4a7c15) >> 46];
}

// The usual exit code, 1, would read as NO-GO.
const char* __asan_default_options() {
    return "exitcode=66:handle_abort=1";
}
const char* __ubsan_default_options() {
    return "exitcode=66:print_stacktrace=1";
}
const char* __tsan_default_options() {
    return "exitcode=66:halt_on_error=1:second_deadlock_stack=1:die_after_fork=0";
}
// librdkafka and OpenSSL order these by atomics, which TSan cannot see in a library that it did not instrument.
const char* __tsan_default_suppressions() {
    return "race:^rwlock_destroy$\nrace:^rd_segment_destroy$\nrace:libcrypto.so\n";
}
}
