peakproof_library(history HOT LINKS load zstd::libzstd_shared)
