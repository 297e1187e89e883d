# shellcheck shell=bash
# What the rehearsals share. They run as root, inside a Debian that is thrown away afterwards.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive
cd /srv

# expect WHAT COMMAND...: it must succeed within two minutes.
expect() {
  local deadline=$((SECONDS + 120))
  until "${@:2}" >/tmp/output 2>&1; do
    if [ $SECONDS -gt $deadline ]; then
      echo "FAILED: $1" && cat /tmp/output && exit 1
    fi
    sleep 0.2
  done
  echo "ok: $1"
}

# says PATTERN COMMAND...
says() { { "${@:2}" 2>&1 || true; } | tee /dev/stderr | grep -E -- "$1" >/dev/null; }

apt_get() { apt-get -qq --no-install-recommends -o Dpkg::Use-Pty=0 "$@" >/dev/null; }

listen_as_the_siren() {
  expect 'Mosquitto answers' mosquitto_pub -t hello -n
  mosquitto_pub -t siren -r -m listening
  mosquitto_sub -t siren >/tmp/heard &
  expect 'the siren listens' grep -q listening /tmp/heard
  mosquitto_pub -t siren -r -n
}

# press ROOM...: the last room is a new one, so when it is heard the others have been judged.
press() {
  local room
  expect 'the site is on the broker' says 'bus +mqtt +online' belfry status
  for room; do mosquitto_pub -q 1 -t "panic/$room" -m pressed; done
  expect "the siren sounds for the $room" grep -q "Help in $room" /tmp/heard
  expect 'and has sounded only once for the library' test "$(grep -c library /tmp/heard)" = 1
}
