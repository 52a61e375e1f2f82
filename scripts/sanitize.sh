#!/bin/sh
# Runs the tests of the host's C core, and of the C firmware's, on a build with AddressSanitizer and UBSan.
set -eu

runtime=$($CC -print-file-name=libasan.so)
if [ ! -f "$runtime" ]; then
    echo "Skipped the sanitizers: $CC has no libasan.so. Install GCC on Linux to run them."
    [ -z "${CI:-}" ]
    exit
fi

flags="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
build="$PWD/.tools/sanitized"
rm -rf "$build"
mkdir -p "$build"
CFLAGS="$flags -g -Werror" LDFLAGS="$flags" \
    python setup.py --quiet egg_info --egg-base "$build" \
    build --build-base "$build" --build-lib "$build/lib"

# Python's own allocator would hide the ends of the buffers that cffi hands to C.
export PYTHONPATH="$build/lib" PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0
export LD_PRELOAD="$runtime $($CC -print-file-name=libstdc++.so.6)"
python -c 'import looprig.core._native as core; assert "sanitized" in core.__file__, core.__file__'
# In `make test` these get the processor only when it is idle, so they may wait long.
CFLAGS="$flags -g" pytest --quiet --capture=sys --timeout 1200 \
    tests/core tests/wire/test_clock.py tests/wire/test_odd_clocks.py \
    tests/tasks/*/test_science.py \
    tests/tasks/neurongame/test_models.py tests/tasks/neurongame/test_rules.py \
    tests/device/test_c_core.py \
    -k "not test_science or check_vector or core_agrees or kalman"
