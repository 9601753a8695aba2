#!/usr/bin/env bash
# Installs what is missing on Debian 12, builds into build/, and runs the demo or the tests.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs the packages in Superbuild/packages-NAME.txt, for each NAME.
install_debian_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Not a Debian system: assuming that the dependencies are installed." >&2
        return
    fi
    local missing=() as_root=() list package
    for list in "$@"; do
        while read -r package; do
            [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
                missing+=("$package")
        done <"Superbuild/packages-$list.txt"
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Those, and into build/env-NAME the Python environment in Superbuild/environment-NAME.yml.
install_packages() {
    install_debian_packages "$@"
    local list
    for list in "$@"; do
        [[ -f Superbuild/environment-$list.yml && ! -x build/env-$list/bin/python ]] || continue
        if command -v micromamba >/dev/null; then
            micromamba create --yes --quiet --prefix "$PWD/build/env-$list" \
                --file "Superbuild/environment-$list.yml"
        else
            echo "Without micromamba, the Python package gets no $list." >&2
        fi
    done
}

build() {
    cmake --preset release --log-level=WARNING
    cmake --build --preset release --parallel "$(nproc)" "$@"
}

# Simulates a scan with the given faults and evaluates it into build/demo/NAME. Status 3 is a fail.
demo() {
    local scan=build/demo/$1-scan
    printf '\n%s\n' "$2"
    build/bin/tomogauge phantom bracket --material titanium --width 224 "${@:3}" --out "$scan" --quiet
    build/bin/tomogauge evaluate "$scan/dicom" --reference "$scan/reference.stl" --tolerance 0.15 \
        --title "$2" --out "build/demo/$1" || (($? == 3))
}

case ${1:-} in
build)
    install_packages build
    build --target tomogauge_program
    ;;
demo)
    install_packages build
    build --target tomogauge_program
    demo sound "Simulated titanium bracket"
    demo cracked "Simulated titanium bracket, cracked" --crack 0.12
    ;;
test)
    install_packages build test
    build
    ctest --preset release --parallel "$(nproc)"
    ;;
packages)
    install_packages "${@:2}"
    ;;
*)
    echo "Usage: Superbuild/setup.sh demo | test | build | packages build|test|lint..." >&2
    exit 2
    ;;
esac
