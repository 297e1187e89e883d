# shellcheck shell=bash
# Fetches packages of any Debian release from this machine's own mirror, and installs nothing.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/belfry
# shellcheck disable=SC2034  # the scripts that source this use it
guest=$cache/gpio-guest

# use_release SUITE: makes a scratch folder the current one, and points `private` at that release.
use_release() {
  local mirror
  # shellcheck disable=SC2016  # apt expands this
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  if [ -z "$mirror" ]; then
    echo "apt knows no Debian mirror: add one, and run apt-get update" >&2
    exit 1
  fi
  mkdir -p "$cache"
  scratch=$(mktemp -d "$cache/scratch.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
  mkdir -p lists/partial none
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >sources.list
  private apt-get update --error-on=any
}

# private APT_PROGRAM ARGUMENT...: runs it apart from the machine's own lists and packages.
private() {
  "$@" -qq -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts="$scratch/none" \
    -o Dir::State::Lists="$scratch/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$scratch" \
    -o APT::Sandbox::User="$(id -un)"
}

# unpack FOLDER PACKAGE...
unpack() {
  local package
  private apt-get download "${@:2}"
  for package in "${@:2}"; do dpkg-deb --extract "$package"_*.deb "$1"; done
}
