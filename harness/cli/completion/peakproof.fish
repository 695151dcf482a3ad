complete --command peakproof --arguments '(peakproof complete -- (commandline --current-process --cut-at-cursor) 2>/dev/null)'
