#!/bin/sh
# Builds the C core for arm64, and runs its tests under qemu. The stored records, which were made
# on x86, must replay there. Needs micromamba, and Debian's qemu-user and gcc-aarch64-linux-gnu.
set -eu

root="$PWD/.tools/arm64"
if [ ! -d "$root/packages" ]; then
    micromamba create --yes --quiet --prefix "$root" --platform linux-aarch64 --no-pyc \
        --override-channels --channel conda-forge python=3.11
    python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' \
        > "$root/requirements.txt"
    pip install --quiet --target "$root/packages" --python-version 3.11 --only-binary :all: \
        --platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 \
        --platform manylinux_2_26_aarch64 --platform manylinux2014_aarch64 \
        --requirement "$root/requirements.txt" pytest pytest-timeout hypothesis
fi

rm -rf "$root/lib/site" && mkdir -p "$root/lib/site"
python setup.py --quiet egg_info --egg-base "$root/lib/site" build_py --build-lib "$root/lib/site"
python -c 'import runpy, sys; runpy.run_path("csrc/ffi_build.py")["ffi"].emit_c_code(sys.argv[1])' "$root/native.c"
flags=$(python -c 'import runpy; print(*runpy.run_path("csrc/ffi_build.py")["GCC_FLAGS"])')
# shellcheck disable=SC2046,SC2086
aarch64-linux-gnu-gcc $flags -shared -fPIC -Icsrc -I"$root/include/python3.11" \
    "$root/native.c" $(find csrc -name '*.c') -lm -o "$root/lib/site/looprig/core/_native.abi3.so"

PYTHONPATH="$root/lib/site:$root/packages" qemu-aarch64 -L /usr/aarch64-linux-gnu "$root/bin/python3.11" \
    -m pytest --quiet --timeout 1800 -p no:cacheprovider tests/core tests/wire/test_clock.py \
    tests/tasks/neurongame/test_models.py tests/record/test_formats.py::test_it_replays
