peakproof_library(conductor LINKS faults lab manifests report)
