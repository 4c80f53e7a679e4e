# shellcheck shell=bash disable=SC2034
ABOUT="fmt, from 11.0.2 to 11.2.0"
FLAGS=(-std=c++17 -DFMT_HEADER_ONLY)
TRAINING=(1 1200000)
TIMING=(2 2200000)
SHORT=(2 50000)

prepare() {
  copy_conda_headers fmt 11.0.2 old
  copy_conda_headers fmt 11.2.0 new
  add_driver driver.cc
}
