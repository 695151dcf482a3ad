peakproof_library(history HOT LINKS generators zstd::libzstd_shared)
