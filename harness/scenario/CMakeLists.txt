peakproof_library(scenario_reader LINKS audit kube lab)
