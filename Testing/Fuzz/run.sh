#!/usr/bin/env bash
# Fuzzes the reader of each sample's format, starting from that sample. Needs a release build,
# clang and libclang-rt-dev. What fails is left in build/fuzz/; the readers' child processes
# leave their sanitizer reports there too.
# Usage: Testing/Fuzz/run.sh SECONDS SAMPLE...
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$root/build/fuzz
mkdir -p "$work"

read -ra flags < <(pkg-config --cflags --libs glib-2.0 jansson libisal libtiff-4 libxxhash zlib)
nifti=$(sed -n 's/^NIFTI_INCLUDE_DIR:PATH=//p' "$root/build/CMakeCache.txt")
"${CC:-clang}" -O1 -g -w -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
    -I"$root"/{Source,Source/include,Wrapping} -I"$nifti" \
    "$root"/Testing/Fuzz/fuzz_readers.c "$root"/Source/IO/*.c "$root"/build/lib/libtomogauge_testing.so \
    "${flags[@]}" -lcsv -ldeflate -Wl,-rpath,"$root/build/lib" -o "$work/fuzz_readers"

failures=0
for sample in "${@:2}"; do
    name=$(basename "$sample")
    mkdir -p "$work/corpus-$name"
    cp "$sample" "$work/corpus-$name"
    LSAN_OPTIONS=suppressions=$root/Testing/Support/leaks.supp OMP_NUM_THREADS=1 \
        FUZZ_FILE=$work/$name \
        ASAN_OPTIONS=allocator_may_return_null=1:log_path=$work/$name.report \
        "$work/fuzz_readers" -max_total_time="$1" -timeout=10 -rss_limit_mb=0 \
        -artifact_prefix="$work/$name-" "$work/corpus-$name" >"$work/$name.log" 2>&1 ||
        failures=$((failures + 1))
    echo "$name: $(grep -a -m 1 -E '^(Done|SUMMARY)' "$work/$name.log" || true)"
done
((failures == 0))
