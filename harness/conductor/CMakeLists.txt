peakproof_library(conductor LINKS faults lab report)
