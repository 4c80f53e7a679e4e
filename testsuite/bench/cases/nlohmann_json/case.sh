# shellcheck shell=bash disable=SC2034
ABOUT="nlohmann_json, from 3.11.3 to 3.12.0: the version is in every mangled name"
FLAGS=(-std=c++17)
TRAINING=(training.json 32)
TIMING=(timing.json 32)
SHORT=(timing.json 1)

prepare() {
  copy_conda_headers nlohmann_json 3.11.3 old
  copy_conda_headers nlohmann_json 3.12.0 new
  add_driver driver.cc
  awk -v seed=12345 -v count=1000 -f "$HERE/documents.awk" >inputs/training.json
  awk -v seed=987654 -v count=1000 -f "$HERE/documents.awk" >inputs/timing.json
}
