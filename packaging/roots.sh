# shellcheck shell=bash
# Small Debian systems in folders, made from this machine's own mirror and kept between runs.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/belfry/packaging
script=$(realpath "$0")
# shellcheck disable=SC2034  # the scripts that source this use it
native=$(dpkg --print-architecture)
declare -A suites=([12]=bookworm [13]=trixie)

as_root=(env DEBIAN_FRONTEND=noninteractive)
[ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")

# Prints the opening comment of the script that is running, and fails.
usage() {
  sed -n '2,/^set /s/^# \?//p' "$script" >&2
  exit 2
}

# make_root FOLDER RELEASE [MMDEBSTRAP_OPTION...]: one with apt and nothing more, unless it is there.
make_root() {
  local folder=$1 suite=${suites[$2]} mirror
  [ ! -d "$folder" ] || return 0
  # shellcheck disable=SC2016  # apt expands this
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  if [ -z "$mirror" ]; then
    echo "apt knows no Debian mirror: add one, and run apt-get update" >&2
    exit 1
  fi
  mkdir -p "$cache"
  "${as_root[@]}" rm -rf "$folder.unfinished"
  "${as_root[@]}" mmdebstrap --quiet --mode=unshare --variant=apt --skip=cleanup/apt/lists \
    --aptopt="$(apt-config dump Acquire | grep -iE '^Acquire::(Check-|https?::Proxy)' || true)
      Acquire::Languages none;" \
    "${@:3}" "$suite" "$folder.unfinished" "$mirror"
  # A sandbox mounts over these, and cannot make them where the system is read-only.
  "${as_root[@]}" touch "$folder.unfinished"/etc/{hosts,resolv.conf}
  "${as_root[@]}" mv -T "$folder.unfinished" "$folder"
}

# Options for bwrap. Whatever is started inside ends with it.
sandbox=(--proc /proc --dev /dev --perms 1777 --tmpfs /tmp --unshare-pid --die-with-parent
  --ro-bind /etc/resolv.conf /etc/resolv.conf --ro-bind /etc/hosts /etc/hosts
  --setenv PATH /usr/sbin:/usr/bin:/sbin:/bin --setenv LANG C.UTF-8
  --unsetenv LC_ALL --unsetenv TMPDIR)

# administer FOLDER [BWRAP_OPTION...] COMMAND...: runs it there as root.
administer() {
  "${as_root[@]}" bwrap --bind "$1" / "${sandbox[@]}" --chdir / --setenv HOME /root "${@:2}"
}

# provide FOLDER PACKAGE...: installs them there, unless the last call did.
provide() {
  local folder=$1
  shift
  [ "$*" != "$(cat "$folder.provided" 2>/dev/null)" ] || return 0
  administer "$folder" apt-get update -qq
  administer "$folder" apt-get satisfy -qq --no-install-recommends -o Dpkg::Use-Pty=0 \
    -o Dpkg::Options::=--force-unsafe-io "$@"
  administer "$folder" apt-get clean
  echo "$*" >"$folder.provided"
}
