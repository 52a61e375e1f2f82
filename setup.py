import sys

from setuptools import setup

BENCH = [] if sys.platform == "win32" else ["cbench/ffi_build.py:ffi"]  # it needs ptys

setup(cffi_modules=["csrc/ffi_build.py:ffi", *BENCH])
