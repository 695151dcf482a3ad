_peakproof() {
    mapfile -t COMPREPLY < <(peakproof complete -- "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _peakproof peakproof
