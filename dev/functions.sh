# Shared by the set-up scripts. Debian's packages are only unpacked, so nothing here needs root.

fail() {
  echo "error: $*" >&2
  exit 1
}

# remember NAME VALUE: adds a CMake variable to the file $settings.
remember() { echo "set($1 [[$2]] CACHE STRING \"\" FORCE)" >>"$settings"; }

# use_archive FOLDER [sid]: sets $apt to options with package lists of their own, for this
# machine's release or for sid.
use_archive() {
  local state
  state=$(realpath -m "$1")
  mkdir -p "$state/lists/partial"
  apt=(-qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state")
  apt-get "${apt[@]}" update 2>"$state/log" || { cat "$state/log" >&2; return 1; }
  [[ ${2:-} == sid ]] || return 0

  local mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get "${apt[@]}" indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [[ -n $mirror ]] || fail "sid's packages need a Debian machine."
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" \
    >"$state/sid.list"
  apt+=(-o "Dir::Etc::SourceList=$state/sid.list" -o Dir::Etc::SourceParts=-)
  apt-get "${apt[@]}" update 2>"$state/log" || { cat "$state/log" >&2; return 1; }
}

# unpack FOLDER PACKAGE...: FOLDER appears only once it is complete.
unpack() {
  local folder=$1 package
  shift
  rm -rf "$folder.partial"
  mkdir -p "$folder.partial"
  (cd "$folder.partial" && apt-get "${apt[@]}" download "$@" 2>log) ||
    { cat "$folder.partial/log" >&2; return 1; }
  for package in "$folder.partial"/*.deb; do
    dpkg -x "$package" "$folder.partial" && rm "$package" || return 1
  done
  mv "$folder.partial" "$folder"
}

# conda_prefix FOLDER PACKAGE...: installs conda-forge's packages there, unless that was done.
conda_prefix() {
  [[ ! -f $1/complete ]] || return 0
  command -v micromamba >/dev/null || fail "micromamba is missing, which installs ${*:2}."
  micromamba create --quiet --yes --prefix "$PWD/$1" --channel conda-forge "${@:2}"
  touch "$1/complete"
}
