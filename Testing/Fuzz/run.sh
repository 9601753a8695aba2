#!/usr/bin/env bash
# Fuzzes the reader of each sample's format, starting from that sample. Needs a release build,
# clang and libclang-rt-dev. The files beside a sample, such as a header's data, are copied along.
# A .model is the XML inside a 3MF file, and a .description is a TIFF file's. What fails is left in
# build/fuzz/. Code that runs in the reader program gets the inputs too, but is not instrumented.
# Each input is written to a file under TMPDIR, which is best kept in memory.
# Usage: Testing/Fuzz/run.sh SECONDS SAMPLE...
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$root/build/fuzz
mkdir -p "$work"
cp -a "$root/build/lib" "$work"

read -ra flags < <(pkg-config --cflags --libs expat glib-2.0 jansson libisal libxxhash zlib)
nifti=$(sed -n 's/^NIFTI_INCLUDE_DIR:PATH=//p' "$root/build/CMakeCache.txt")
"${CC:-clang}" -O1 -g -w -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
    -I"$root"/{Source,Source/include,Wrapping} -I"$nifti" "$root"/Testing/Fuzz/fuzz_readers.c \
    "$root"/Source/IO/{input,text,Dicom/*,Meshes/*,Tables/*,Volumes/*}.c \
    "$root"/Source/Geometry/{annotations,contacts,labels,nesting,orient,repair,stitch,unite,weld}.c \
    "$work/lib/libtomogauge_testing.so" "${flags[@]}" -lcsv -ldeflate -Wl,-rpath,"$work/lib" \
    -o "$work/fuzz_readers"

inputs=$(mktemp -d)
trap 'rm -rf "$inputs"' EXIT
failures=0
TIMEFORMAT='%U s user, %S s system'
for sample in "${@:2}"; do
    name=$(basename "$sample")
    mkdir -p "$work/$name/corpus" "$inputs/$name/input"
    cp "$sample" "$work/$name/corpus"
    cp -r --no-preserve=mode "$(dirname "$sample")/." "$inputs/$name/input"
    time LSAN_OPTIONS=suppressions=$root/Testing/Support/leaks.supp OMP_NUM_THREADS=1 \
        FUZZ_FILE=$inputs/$name/input/$name ASAN_OPTIONS=allocator_may_return_null=1 \
        "$work/fuzz_readers" -max_total_time="$1" -timeout=60 -rss_limit_mb=0 \
        -artifact_prefix="$work/$name/" "$work/$name/corpus" >"$work/$name/log" 2>&1 ||
        failures=$((failures + 1))
    echo "$name: $(grep -a -m 1 -E '^(Done|SUMMARY)' "$work/$name/log" || true)"
done
((failures == 0))
