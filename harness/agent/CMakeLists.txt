peakproof_library(agent LINKS gateway observers)
