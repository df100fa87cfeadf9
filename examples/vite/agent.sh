#!/bin/sh
# The loop from a shell, with jq and awk. It knows nothing of the app but what nodepact prints.
#
#     agent.sh NOTES      in the project directory; it ends when that many notes are DONE
set -eu
nodepact=${NODEPACT:-nodepact} remaining_count=$1 after=0

# In place of a model, this sets the expected value, or adds what is missing to the first length.
edit='NR == line {
    prefix = substr($0, 1, column - 1); rest = substr($0, column)
    if (operator == "==") sub(/:[^;]+/, ": " expected, rest)
    else if (!sub(/\$[a-z-]+/, "& + " (expected - actual) "px", rest) && match(rest, /[0-9]+/))
        sub(/[0-9]+/, substr(rest, RSTART, RLENGTH) + (expected - actual) / step, rest)
    $0 = prefix rest
} 1'

while [ "$remaining_count" -gt 0 ]; do
    watch_result=$("$nodepact" watch --after "$after" --json)
    after=$(printf %s "$watch_result" | jq .seq)
    for id in $(printf %s "$watch_result" | jq -r '.notes[].anchor_id'); do
        # A step of Tailwind's spacing scale is 4px.
        eval "$("$nodepact" check "$id" --json | jq -r '.results[0] | (.assertion | split(" ")) as $words
            | .after as $actual | .source.rules[0] | @sh "file=\(.file) line=\(.line) column=\(.column) actual=\($actual)
            step=\(if .class then 4 else 1 end) operator=\($words[-2]) expected=\($words[-1])"')"
        text=$(awk -v line="$line" -v column="$column" -v operator="$operator" -v expected="$expected" -v actual="$actual" \
            -v step="$step" "$edit" "$file")
        printf '%s\n' "$text" >"$file"
        echo "edited $file:$line"
        "$nodepact" check "$id" --wait 30
        remaining_count=$((remaining_count - 1))
    done
done
