#compdef peakproof
compadd -- ${(f)"$(peakproof complete -- "${words[1,CURRENT]}" 2>/dev/null)"} || _files
