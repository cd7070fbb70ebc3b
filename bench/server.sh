# For the benchmarks' scripts, which set $kernelgate first.

# Serves this machine's GPU at $address until the script ends, with its files in $work. The arguments
# are further options.
start_server() {
  work=$(mktemp -d)
  mkfifo "$work/log"
  "$kernelgate" serve --device cuda --listen 127.0.0.1:0 --db "$work/grades.db" "$@" >"$work/log" &
  server=$!
  trap 'kill $server; wait $server; rm -rf "$work"' EXIT
  read -r _ _ address rest <"$work/log"
  echo "$address $rest"
}
