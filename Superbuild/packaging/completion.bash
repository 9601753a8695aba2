# Completion for tomogauge, from the program's own help. All else falls back to file names.
_tomogauge() {
    local word=${COMP_WORDS[COMP_CWORD]} candidates
    if [[ $word == -* ]]; then
        candidates=$("$1" "${COMP_WORDS[@]:1:(COMP_CWORD > 2 ? 2 : COMP_CWORD - 1)}" --help 2>/dev/null |
            sed -n 's/^  \(-h, \)\?\(--[a-z-]*\).*/\2/p')
    elif ((COMP_CWORD == 1)); then
        candidates=$("$1" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p' | uniq)
    elif ((COMP_CWORD == 2)); then
        candidates=$("$1" --help | awk -F '[ ]' -v group="${COMP_WORDS[1]}" '/^  / && $3 == group { print $4 }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$word")
}
complete -o default -F _tomogauge tomogauge
