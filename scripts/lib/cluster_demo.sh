# shellcheck shell=bash
# A word count by several processes on one embedded log.

end_demo() {
  local running
  running=$(jobs -pr)
  # shellcheck disable=SC2086
  [[ -z $running ]] || kill -KILL $running
  wait 2> /dev/null
  rm -rf "$demo_folder"
}

# NUMBER COMMAND...: starts a node, shows its log, and waits until it runs its share.
add_node() {
  local log=$demo_folder/$1.log
  : > "$log"
  # The input is closed first, or tee would hold it open, and node 1 would never see its end.
  "${@:2}" --node-name "$1" 3>&- > "$demo_folder/$1.out" \
    2> >(tee "$log" | sed -u "s/^[^ ]* [^ ]* /  node $1 /" >&2) &
  demo_pids[$1]=$!
  until grep -q "tasks are running" "$log"; do
    kill -0 "${demo_pids[$1]}" 2> /dev/null || fail "node $1 did not start"
    sleep 0.1
  done
}

# PART: sends one of the text's parts to the first node, and lets the cluster work on it.
send_part() {
  cat "$demo_folder/part$1" >&3
  sleep 1
}

cluster_demo() { # PROGRAM NODES FILE
  local nodes=$2 number
  demo_pids=()
  demo_folder=$(mktemp -d -t millrace-demo.XXXXXX)
  trap end_demo EXIT
  demo_node=("$1" word-count --application-id demo --data-dir "$demo_folder" --partitions 6)
  cat "$3" > "$demo_folder/text"
  split -n "l/$((nodes + 1))" --numeric-suffixes=1 -a 2 "$demo_folder/text" "$demo_folder/part"
  mkfifo "$demo_folder/input"

  echo "Starting node 1, which also reads the text" >&2
  add_node 1 "${demo_node[@]}" --input "demo-in=$demo_folder/input" --output demo-out --until-idle
  exec 3> "$demo_folder/input"
  for ((number = 2; number <= nodes; number++)); do
    send_part "0$((number - 1))"
    echo "Adding node $number" >&2
    add_node "$number" "${demo_node[@]}"
  done
  send_part "0$nodes"
  echo "Killing node 2 with SIGKILL" >&2
  kill -KILL "${demo_pids[2]}"
  wait "${demo_pids[2]}" 2> /dev/null || true
  send_part "$(printf %02d $((nodes + 1)))"
  exec 3>&-
  wait "${demo_pids[1]}" || fail "node 1 failed"

  export LC_ALL=C
  awk -F '\t' '$1 != "" { count[$1] = $2 } END { for (word in count) printf "%8d %s\n", count[word], word }' \
    "$demo_folder/1.out" | sort -k 1,1nr -k 2 > "$demo_folder/counted"
  tr -cs 'A-Za-z0-9_' '\n' < "$demo_folder/text" | tr '[:upper:]' '[:lower:]' |
    awk 'NF { count[$1]++ } END { for (word in count) printf "%8d %s\n", count[word], word }' |
    sort -k 1,1nr -k 2 > "$demo_folder/expected"
  head -n 10 "$demo_folder/counted"
  cmp -s "$demo_folder/counted" "$demo_folder/expected" || fail "the counts differ from awk's"
  echo "All $(wc -l < "$demo_folder/counted") counts equal awk's." >&2
}

# Brings back the two nodes that have ended, and sends the text once a second.
keep_demo_running() {
  trap 'exit 0' INT TERM
  add_node 2 "${demo_node[@]}"
  add_node 1 "${demo_node[@]}" --input "demo-in=$demo_folder/input"
  exec 3> "$demo_folder/input"
  echo "The dashboard is at $(sed -n 's/.*the dashboard is at //p' "$demo_folder/1.log") until you press Ctrl-C." >&2
  while sleep 1; do cat "$demo_folder/text" >&3; done
}
