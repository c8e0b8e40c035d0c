#!/bin/sh
# Installs sayso from a release, after checking its archive against the SHA256SUMS beside it.
#
#     sh install.sh FROM [PREFIX]
#
# FROM is the address or the folder of a release, or one archive in it. PREFIX is ~/.local by default.
set -eu

# The release workflow writes the release's own address here.
published=

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit 1
}

fetch() {
    case $1 in
    https://*) curl --fail --silent --show-error --location --proto =https --output "$2" -- "$1" ;;
    *://*)
        printf '%s\n' "$1" | grep -Eq '^http://(127\.0\.0\.1|localhost)(:[0-9]+)?/' ||
            fail "$1 is not HTTPS, so anyone on the way could change it; give an https:// address"
        curl --fail --silent --show-error --output "$2" -- "$1"
        ;;
    *) cp -- "$1" "$2" ;;
    esac || fail "cannot get $1; check the address"
}

this_target() {
    case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) fail "no archive is built for $(uname -m); use \"cargo install\"" ;;
    esac
    case $(uname -s) in
    Linux) echo "$processor-unknown-linux-gnu" ;;
    Darwin) echo "$processor-apple-darwin" ;;
    *) fail "no archive is built for $(uname -s); on Windows, use WSL" ;;
    esac
}

checksum() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d' ' -f1
}

# Everything is in a function, so a download of this script that breaks off runs nothing.
main() {
    from=${1:-$published} prefix=${2:-$HOME/.local}
    [ -n "$from" ] || fail "say where the release is: sh install.sh ADDRESS-OR-FOLDER [PREFIX]"
    case $from in /* | *://*) ;; *) from=./$from ;; esac
    case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
    case $from in
    *.tar.gz) release=${from%/*} ending=${from##*/} ;;
    *) release=${from%/} ending=-$(this_target).tar.gz ;;
    esac
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 1' HUP INT TERM

    fetch "$release/SHA256SUMS" "$scratch/sums"
    line=$(tr -d '\r*' <"$scratch/sums" | awk -v end="$ending" 'substr($2, length($2) - length(end) + 1) == end' | tail -n 1)
    [ -n "$line" ] || fail "$release/SHA256SUMS names no archive that ends in $ending; use \"cargo install\""
    fetch "$release/${line##* }" "$scratch/archive"
    [ "$(checksum "$scratch/archive")" = "${line%% *}" ] ||
        fail "${line##* } does not match its checksum, so nothing is installed; get it again"
    mkdir "$scratch/new"
    tar -xzf "$scratch/archive" --strip-components=1 -C "$scratch/new"
    version=$("$scratch/new/bin/sayso" --version) ||
        fail "that build does not run on this machine, so nothing is installed; use \"cargo install\""

    mkdir -p "$prefix/bin" "$prefix/share" || fail "cannot write to $prefix; give a folder of yours as the second argument"
    # A running program cannot be written to, but its name can be taken over.
    for program in sayso-holder sayso; do
        cp "$scratch/new/bin/$program" "$prefix/bin/.$program.new"
        mv -f "$prefix/bin/.$program.new" "$prefix/bin/$program"
    done
    cp -R "$scratch/new/share/." "$prefix/share/"

    echo "Installed $version in $prefix/bin."
    case :$PATH: in *":$prefix/bin:"*) ;; *) echo "Add that folder to your PATH." ;; esac
    echo 'Try "sayso demo", then "sayso setup". After an upgrade, restart its service or run "sayso daemon stop"; sessions keep running.'
}

main "$@"
