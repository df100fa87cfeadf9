# Sourced by the scripts that need a browser. Installs Debian's Chromium when none is found, and says so first.

# Installs Debian packages, with sudo unless this is root.
install_packages() {
    echo "Installing with apt-get: $*" >&2
    as_root=sudo
    [ "$(id -u)" != 0 ] || as_root=
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

has_browser() {
    [ -z "${NODEPACT_BROWSER:-}${CHROME:-}" ] || return 0
    for name in chromium chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
        if command -v "$name" >/dev/null; then return 0; fi
    done
    return 1
}

if ! has_browser; then
    if ! command -v apt-get >/dev/null; then
        echo "No browser was found. Install Chrome or Chromium, or set NODEPACT_BROWSER to its path." >&2
        exit 2
    fi
    echo "No browser was found, so Debian's Chromium will be installed." >&2
    install_packages chromium fonts-liberation
fi
