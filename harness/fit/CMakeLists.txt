peakproof_library(fit LINKS checks scenario_reader)
