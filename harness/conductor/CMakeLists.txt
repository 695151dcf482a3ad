peakproof_library(conductor LINKS faults lab report scenario_reader)
