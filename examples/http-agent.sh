#!/bin/sh
# Takes a note on a scratch copy of examples/report to DONE, over HTTP. It needs nodepact, curl and a Chromium.
set -eu
project=$(mktemp -d)
cp "$(dirname "$0")"/report/* "$project"
cd "$project"

# The user's step, which is usually done by pointing in `nodepact preview report.html`.
nodepact annotate --file-path report.html --selector '#churn' --note 'Round it like the others' \
    --assert 'style(border-radius) == 16px'

mkfifo started
nodepact serve --port 0 >started &
server=$!
trap 'kill $server; rm -rf "$project"' EXIT
{ read -r _ _ address; read -r _ token _; } <started

call() {
    printf '\n> %s %s\n' "$1" "$2"
    curl --silent --show-error --fail-with-body --noproxy '*' -H "Authorization: Bearer $token" -d "$2" "$address/v1/tools/$1"
}
call get_annotations '{"status": "open"}'
call apply_patch '{"version_id": "report.html", "check": true, "patches": [
  {"selector": "#churn", "action": "remove_attribute", "name": "style", "annotation_id": "churn"}]}'
call resolve_annotation '{"annotation_id": "churn"}'
