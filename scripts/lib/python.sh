# shellcheck shell=bash disable=SC2154
# Python tools, each set in a virtual environment of its own. Needs common.sh.

make_environment() { # FOLDER REQUIREMENT...
  echo "Installing ${*:2}"
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# REQUIREMENT...: prints the folder that holds their programs.
python_tools() {
  local folder
  folder=$cache/python-$(checksum <<< "$(python3 --version) $*")
  fill_once "$folder" make_environment "$folder" "$@"
  echo "$folder/bin"
}

# The linters get py-rattler too, for its types.
rattler=py-rattler==0.30.2
python_linters() {
  python_tools ruff==0.17.8 mypy==2.5.0 "$rattler"
}
