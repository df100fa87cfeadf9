#!/bin/sh
# For CI: checks exported pairs against a site that is being served, in a headless browser of its own.
# Usage: check-pairs.sh URL PAIRS_FILE. It writes nodepact.xml (JUnit) and nodepact.html, and exits as `check` does.
set -eu
url=${1:?the URL of the site}
pairs=${2:?what nodepact pairs export wrote}

opened=$(nodepact open "$url" --headless --port 0 --json) || { echo "$opened" >&2; exit 2; }
field() { echo "$opened" | sed "s/.*\"$1\":\([0-9]*\).*/\1/"; }
store=$(mktemp -d)
profile=$(echo "$opened" | sed 's/.*"profile":"\([^"]*\)".*/\1/')
# The browser leads a process group, all of which must be gone before its profile can be.
trap 'kill -KILL "-$(field pid)"; rm -rf "$store" "$profile" || { sleep 1; rm -rf "$profile"; }' EXIT

NODEPACT_CDP_PORT=$(field port)
export NODEPACT_CDP_PORT NODEPACT_CDP_URL_MATCH="$url"
nodepact pairs import "$pairs" --store "$store"
status=0
nodepact check --junit nodepact.xml --store "$store" || status=$?
nodepact report --out nodepact.html --store "$store"
exit $status
